# Builds the images of examples/kafka and examples/celery. LAB works as in ../Makefile.

LAB ?=
DOCKER := $(if $(LAB),$(LAB) run docker,docker)
KAFKA := ../../examples/kafka
CELERY := ../../examples/celery
DEBIANS_PYTHON := 3.13

.PHONY: queues kafka celery redis base-pip
.DELETE_ON_ERROR:

queues: kafka celery redis

kafka: $(KAFKA)/target/built
	$(DOCKER) build --quiet --tag spot-chaos/kafka:dev $(if $(LAB),--build-arg JRE_IMAGE=lab/jre:25) $(KAFKA)

celery: $(if $(LAB),base-pip)
	$(DOCKER) build --quiet --tag spot-chaos/celery:dev $(if $(LAB),--build-arg PYTHON_IMAGE=lab/celery-wheels) $(CELERY)

# With a registry, the cluster pulls the official image instead.
redis:
	$(if $(LAB),$(LAB) image lab/redis redis-server)
	$(if $(LAB),$(DOCKER) tag lab/redis redis:8)

base-pip: target/wheels
	$(LAB) image lab/pip python3,python3-pip,tzdata
	$(DOCKER) build --quiet --tag lab/celery-wheels --file wheels.Dockerfile .

target/wheels: $(CELERY)/requirements.txt
	rm -rf $@
	python3 -m pip download --quiet --only-binary :all: --python-version $(DEBIANS_PYTHON) --dest $@ --requirement $<

$(KAFKA)/target/built: $(KAFKA)/pom.xml $(shell find $(KAFKA)/src -type f)
	rm -rf $(@D)
	mvn --batch-mode --quiet --file $(KAFKA) package
	touch $@
