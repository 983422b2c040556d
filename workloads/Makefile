# Builds the images of the workloads and the examples. docs/workloads.md lists them.
#
# With LAB set to the path of clusters/offline/lab, they are built in the lab's engine, on bases made from Debian's
# packages. Otherwise they are built in the usual engine, on the official images.

LAB ?=
DOCKER := $(if $(LAB),$(LAB) run docker,docker)

# $(call build,NAME,CONTEXT,BASE_ARGUMENT=OFFLINE_BASE)
build = $(DOCKER) build --quiet --tag spot-chaos/$(1):dev $(if $(LAB),--build-arg $(3)) $(2)

.PHONY: images bases faulty base-python

images: faulty
bases: base-python

faulty: base-python
	$(call build,faulty,faulty,PYTHON_IMAGE=lab/python)

base-python:
	$(if $(LAB),$(LAB) image lab/python python3-minimal$(,)libpython3.13-stdlib)

, := ,
