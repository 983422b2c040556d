"""Has coverage follow greenlets in Locust's processes, and only there.

Where it follows them in a process whose threads come and go, Python 3.11 can spin for ever as it frees a thread's.
"""

import sys

import coverage


class GreenletsInLocust(coverage.CoveragePlugin):
    def configure(self, config):
        if {"spot_chaos.load.generator", "--master"} & set(sys.orig_argv):
            config.set_option("run:concurrency", ["greenlet"])


def coverage_init(registry, options):
    registry.add_configurer(GreenletsInLocust())
