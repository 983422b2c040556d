"""Whether a pod's drain was put to the test, and held."""

WELL_AFTER_S = 0.05  # the runtime takes some 20 ms to deliver the signal that it has announced
