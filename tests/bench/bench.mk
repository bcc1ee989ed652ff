# SPDX-License-Identifier: GPL-2.0-only
# The benchmark; docs/performance.md has the method. BENCH holds pmcount-bench's
# options and parts. A kernel may have an x86 PMU's name before it, as in intel:6.1.

BENCH_KERNELS ?= 6.1 latest
BENCH_PACKAGES := make python3-minimal redis-server sqlite3 tcc xz-utils
BENCH_PROGRAMS := $(addprefix $(O)/tests/bench/,bench-sample bench-load bench-stacks bench-window)

.PHONY: bench bench-native install-bench

$(O)/tests/bench/bench-sample: $(addprefix $(O)/tests/bench/,sample.o floor.o perf.o bpf.o session.o) \
		$(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs libbpf)

$(O)/tests/bench/bench-stacks: $(O)/tests/bench/stacks.o
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^ $(shell $(PKG_CONFIG) --libs libbpf)

$(O)/tests/bench/bench-load $(O)/tests/bench/bench-window: $(O)/tests/bench/bench-%: \
		$(O)/tests/bench/%.o $(O)/libpmcount.a
	$(CC) $(USER_CFLAGS) $(LDFLAGS) -o $@ $^

install-tests: | install-bench

install-bench: $(BENCH_PROGRAMS) tests/bench/pmcount-bench tests/bench/bench-program
	install -D -m 755 -t $(DESTDIR)$(BINDIR) $^

# Of the guest's 16 CPUs, one is online until the last parts. Four events need the watchdog's counter.
bench:
	@for guest in $(BENCH_KERNELS); do \
		case $$guest in *:*) machine="--arch x86_64 --pmu $${guest%:*}" ;; *) machine= ;; esac; \
		echo "== $$guest"; \
		tests/vm/run $$machine --kernel $${guest#*:} --icount --cpus 16 \
			--append 'maxcpus=1 nmi_watchdog=0' --timeout 7200 $(BENCH_PACKAGES:%=--with %) -- \
			sh -c 'modprobe pmcount_floor && exec "$$@"' sh pmcount-bench --online $(BENCH) || \
			exit; \
	done

# On this machine's own PMU, with this tree's module in place of any that is loaded.
bench-native: all test-modules $(BENCH_PROGRAMS)
	$(if $(filter 0,$(shell id -u)),,sudo) env \
		PATH="$(abspath $(O)):$(abspath $(O)/tests/bench):$(abspath tests/bench):$$PATH" sh -c ' \
		rmmod pmcount 2>/dev/null; insmod $(O)/module/pmcount.ko && \
		insmod $(O)/test-modules/pmcount_floor.ko && \
		MODULE=$(abspath $(O))/module/pmcount.ko pmcount-bench --runs 5 $(BENCH); \
		status=$$?; rmmod pmcount_floor pmcount; exit $$status'
