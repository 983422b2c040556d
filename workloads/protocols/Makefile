# Builds the images of the servers in servers.toml. LAB works as in ../Makefile.

LAB ?=
DOCKER := $(if $(LAB),$(LAB) run docker,docker)
PACKAGES := python3 python3-grpcio python3-websockets
JARS := jvm/spring/target/built jvm/grpc/target/built

.PHONY: protocols native jvm
.DELETE_ON_ERROR:
.SECONDEXPANSION:

comma := ,

protocols: native jvm

native: target/bin/protocols
	$(if $(LAB),$(LAB) image lab/protocols $(subst $() ,$(comma),$(PACKAGES)))
	$(DOCKER) build --quiet --tag spot-chaos/protocols:dev --build-arg $(if $(LAB),BASE_IMAGE=lab/protocols,PACKAGES='$(PACKAGES)') .

jvm: $(JARS)
	$(DOCKER) build --quiet --tag spot-chaos/protocols-jvm:dev $(if $(LAB),--build-arg JRE_IMAGE=lab/jre:25) jvm

target/bin/protocols: $(wildcard go/*)
	CGO_ENABLED=0 GOOS=linux go build -C go -buildvcs=false -o ../$@

$(JARS): jvm/%/target/built: jvm/%/pom.xml $$(shell find jvm/$$*/src -type f)
	mvn --batch-mode --quiet --file jvm/$* -Dmaven.test.skip package
	touch $@
