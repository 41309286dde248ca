"""What no order can beat, within the search's own model. docs/internals/bounds.md says what that covers."""
