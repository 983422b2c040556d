"""The process that a drill starts. A first message that is no plan makes it a local worker of another."""

from spot_chaos.load.generator.boot import boot

boot()

from spot_chaos.load.generator.roles import serve  # noqa: E402

serve()
