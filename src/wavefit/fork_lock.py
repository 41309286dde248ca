"""The lock for steps in the middle of which the user's program must not fork.

There is one, registered as wavefit is first imported. A lock that is registered while a fork waits for another would be
released without having been taken.
"""

import _thread  # importing `threading` would slow down every start
import os

no_fork = _thread.RLock()
os.register_at_fork(before=no_fork.acquire, after_in_parent=no_fork.release, after_in_child=no_fork.release)
