# A thin front for meson. `make` leaves build/cpuwhy.
CMD ?= build/examples/cache-conflict
NEEDS_SHELL := $(strip $(foreach mark,| & ; < >,$(findstring $(mark),$(value CMD))) $(findstring =,$(firstword $(value CMD))))
WERROR := $(if $(CI),true,false)
OPTIONS_build-sanitized := -Db_sanitize=address,undefined -Doptimization=1
OPTIONS_build-fuzz := $(OPTIONS_build-sanitized) -Db_lundef=false -Dc_args='-fsanitize=fuzzer-no-link -fno-sanitize-recover=all'
FUZZ_SECONDS ?= 600

.PHONY: all run bench install static deb test-distribution test-pmu test test-plain test-sanitized lint clean build build-sanitized build-fuzz fuzz
all: build

build build-sanitized build-fuzz:
	@tools/install-packages build $(PACKAGES)
	@test -f $@/build.ninja || meson setup $@ -Dwerror=$(WERROR) $(OPTIONS_$@) >/dev/null || meson setup $@
	@tools/list-files all | cmp -s - $@/files || \
	    { meson setup --reconfigure $@ >/dev/null && tools/list-files all >$@/files; }
	@ninja -C $@ $(NINJA_TARGET) >&2

build/examples/%: examples/%.c examples/example.h | build
	@mkdir -p $(@D)
	$(CC) -std=gnu17 -D_GNU_SOURCE -O2 -g -fno-tree-vectorize -pthread $< -o $@ -lm

run: NINJA_TARGET = cpuwhy
run: build $(filter build/examples/%,$(firstword $(value CMD)))
	build/cpuwhy -- $(if $(NEEDS_SHELL),sh -c '$(subst ','\'',$(value CMD))',$(value CMD))

test:
	@tools/install-packages build test
	@$(MAKE) --no-print-directory test-plain test-sanitized

test-plain: build
	meson test -C build --print-errorlogs

test-sanitized: build-sanitized
	meson test -C build-sanitized --print-errorlogs

build-fuzz: export CC = clang
build-fuzz: PACKAGES = fuzz
build-fuzz: NINJA_TARGET = tests/fuzzer
fuzz: build-fuzz
	tests/fuzz/run $(FUZZ_SECONDS) $(READERS)

bench: build
	@tools/install-packages test bench
	benchmarks/run $(ONLY)

test-distribution: build static
	@tools/install-packages deb distribution
	PYTHONPATH=tests python3 -B -m unittest discover -s tests/distribution

test-pmu:
	tests/pmu/run

lint: build
	@tools/install-packages lint
	tools/lint

install: build
	meson install -C build

static:
	packaging/make-static $(ARCH)

deb:
	packaging/make-deb

clean:
	rm -rf build build-*
