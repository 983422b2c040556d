# Builds the images of the workloads and the examples. docs/workloads.md lists the targets.
#
# With LAB set to the path of clusters/offline/lab, they are built in the lab's engine, on bases made from Debian's
# packages. Otherwise they are built in the usual engine, on the official images. Run make itself outside `lab run`:
# Maven and `lab image` download.

LAB ?=
DOCKER := $(if $(LAB),$(LAB) run docker,docker)
MAVEN := mvn --batch-mode --quiet

ORDERS := ../examples/spring-postgres
GATEWAY_JAR := gateway/target/gateway.jar
ORDERS_JAR := $(ORDERS)/target/orders.jar
JAVA_JAR := healthy/java/target/service.jar

IMAGES := faulty gateway java node orders nginx postgres
BASES := base-python base-nodejs base-nginx base-postgres

.PHONY: traefik cases images jars bases test $(IMAGES) $(BASES)
.DELETE_ON_ERROR:

images: $(IMAGES) cases
cases:
	$(MAKE) --directory servers cases LAB=$(LAB)
jars: $(GATEWAY_JAR) $(ORDERS_JAR) $(JAVA_JAR)
bases: $(BASES)

test:
	$(MAVEN) --file gateway test

# $(call build,CONTEXT,ARGUMENT=OFFLINE_BASE) builds the image that the target names.
build = $(DOCKER) build --quiet --tag spot-chaos/$@:dev $(if $(LAB),--build-arg $(2)) $(1)

faulty: base-python
	$(call build,faulty,PYTHON_IMAGE=lab/python)
gateway: $(GATEWAY_JAR)
	$(call build,gateway,JRE_IMAGE=lab/jre:25)
java: $(JAVA_JAR)
	$(call build,healthy/java,JRE_IMAGE=lab/jre:25)
node: base-nodejs
	$(call build,healthy/node,NODEJS_IMAGE=lab/nodejs)
orders: $(ORDERS_JAR)
	$(call build,$(ORDERS),JRE_IMAGE=lab/jre:25)
nginx: base-nginx
	$(call build,../examples/nginx-kustomize/image,NGINX_IMAGE=lab/nginx)
# With a registry, the cluster pulls the official image instead.
postgres: base-postgres
	$(if $(LAB),$(DOCKER) build --quiet --tag postgres:17 offline/postgres)

traefik: base-python $(if $(LAB),offline/traefik/target/traefik)
	$(if $(LAB),$(DOCKER) build --quiet --tag traefik:v3.7 offline/traefik)
offline/traefik/target/traefik:
	micromamba create -q -y -p $(CURDIR)/../.tools/traefik -c conda-forge 'traefik=3.7' >/dev/null
	install -D ../.tools/traefik/bin/traefik $@

base-python: PACKAGES := python3-minimal,libpython3.13-stdlib
base-nodejs: PACKAGES := nodejs
base-nginx: PACKAGES := nginx
base-postgres: PACKAGES := postgresql-17
$(BASES): base-%:
	$(if $(LAB),$(LAB) image lab/$* $(PACKAGES))

$(GATEWAY_JAR): gateway/pom.xml $(shell find gateway/src/main)
$(ORDERS_JAR): $(ORDERS)/pom.xml $(shell find $(ORDERS)/src/main)
# A reproducible build backdates the jar, hence the touch.
$(GATEWAY_JAR) $(ORDERS_JAR):
	rm -rf $(@D)/classes $@
	$(MAVEN) --file $(dir $(@D)) -Dmaven.test.skip package
	touch $@

$(JAVA_JAR): healthy/java/Service.java
	rm -rf $(@D)
	javac --release 25 -d $(@D)/classes $<
	jar --create --file $@ --main-class Service -C $(@D)/classes .
