"""What measurements on a real GPU tell a compile: picked candidates, and profiles."""
