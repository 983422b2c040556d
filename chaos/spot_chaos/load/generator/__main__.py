"""The process that a drill starts. A first message that is no plan makes it a local worker of another.

With file descriptors as arguments, it forks one such process for each three.
"""

import sys

from spot_chaos.load.generator.boot import boot

boot()

from spot_chaos.load.generator.forking import fork_for_each  # noqa: E402
from spot_chaos.load.generator.roles import serve  # noqa: E402

if descriptors := list(map(int, sys.argv[1:])):
    del sys.argv[1:]
    fork_for_each(descriptors)
serve()
