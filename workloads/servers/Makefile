# Builds the images of the real servers (`servers`, docs/servers.md) and of ../cases (`cases`).
#
# LAB works as in ../Makefile. The lab has no image of Node.js 26, so there this machine's `node` is copied in.

LAB ?=
DOCKER := $(if $(LAB),$(LAB) run docker,docker)
MAVEN := mvn --batch-mode --quiet
CASES := ../cases

SERVERS_PACKAGES := nginx caddy php-fpm puma ruby-rack gunicorn uvicorn libatomic1 libstdc++6
CASES_PACKAGES := gunicorn libatomic1 libstdc++6
JARS := jvm/tomcat/target/built jvm/netty/target/built jvm/quarkus/target/built

.PHONY: servers native jvm cases
.DELETE_ON_ERROR:
.SECONDEXPANSION:

comma := ,
# $(call build,NAME,CONTEXT,PACKAGES) builds spot-chaos/NAME:dev, on Debian 13 with Node.js and those packages.
define build
$(if $(LAB),$(LAB) image lab/$(1) $(subst $() ,$(comma),$(3)))
$(DOCKER) build --quiet --tag spot-chaos/$(1):dev --build-arg $(if $(LAB),BASE_IMAGE=lab/$(1),PACKAGES='$(3)') $(2)
endef

servers: native jvm

# A stop signal belongs to the image, so the second has the same layers and differs only in that.
native: target/bin/nethttp target/node_modules $(if $(LAB),target/bin/node)
	$(call build,servers,.,$(SERVERS_PACKAGES))
	printf 'FROM spot-chaos/servers:dev\nSTOPSIGNAL SIGQUIT\n' | $(DOCKER) build --quiet --tag spot-chaos/servers-sigquit:dev -

jvm: $(JARS)
	$(DOCKER) build --quiet --tag spot-chaos/servers-jvm:dev $(if $(LAB),--build-arg JRE_IMAGE=lab/jre:25) jvm

cases: $(CASES)/target/billing $(if $(LAB),$(CASES)/target/bin/node)
	$(call build,cases,$(CASES),$(CASES_PACKAGES))

target/bin/nethttp: nethttp.go
$(CASES)/target/billing: $(CASES)/services/billing.go
target/bin/nethttp $(CASES)/target/billing:
	CGO_ENABLED=0 GOOS=linux go build -buildvcs=false -o $@ $^

target/bin/node $(CASES)/target/bin/node: $(shell command -v node)
	install -D "$$(node --print process.execPath)" $@

target/node_modules: package.json
	mkdir -p target
	cp package.json target/
	npm install --prefix target --silent --ignore-scripts --no-audit --no-fund --no-package-lock
	touch $@

$(JARS): jvm/%/target/built: jvm/%/pom.xml $$(wildcard jvm/$$*/src/main/java/spotchaos/*.java)
	$(MAVEN) --file jvm/$* -Dmaven.test.skip package
	touch $@
