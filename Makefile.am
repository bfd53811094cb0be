# Each folder lists its own sources, commands and tests in a local.am.
ACLOCAL_AMFLAGS = -I m4
ARFLAGS = cr
AR_FLAGS = cr

AM_CPPFLAGS = -include config.h -I$(top_srcdir) -I$(top_builddir) $(DEPENDENCY_CFLAGS) \
	-DBINDIR='"$(bindir)"' -DSBINDIR='"$(sbindir)"' -DPKGLIBEXECDIR='"$(pkglibexecdir)"' \
	-DSYSCONFDIR='"$(sysconfdir)"'
AM_CFLAGS = -std=gnu11 -pthread -Wall -Wextra -Wshadow -Wmissing-prototypes -Wformat=2 \
	$(CLANG_WARNINGS) $(WERROR)

# Every command is offered every library, and --as-needed keeps only those that it calls.
AM_LDFLAGS = -Wl,--as-needed
LDADD = libtools.a libdaemon.a libsample.a libevents.la $(GLIB_LIBS) $(DW_LIBS) $(ELF_LIBS) \
	$(POPT_LIBS) $(CAP_LIBS) $(SYSTEMD_LIBS) $(ZSTD_LIBS) $(XXHASH_LIBS) $(LZMA_LIBS) $(ZLIB_LIBS) \
	$(JSON_LIBS) $(PROTOBUF_LIBS) $(IBERTY_LIBS) $(BPF_LIBS) $(ZYDIS_LIBS) $(CAPSTONE_LIBS) \
	$(NCURSES_LIBS) $(CURL_LIBS) $(DEFLATE_LIBS) -lm

noinst_LIBRARIES = libsample.a libdaemon.a libtools.a
noinst_LTLIBRARIES = libevents.la
libevents_la_SOURCES =
libsample_a_SOURCES =
libdaemon_a_SOURCES =
libtools_a_SOURCES =
nodist_libtools_a_SOURCES =

bin_PROGRAMS =
sbin_PROGRAMS =
pkglibexec_PROGRAMS =
noinst_PROGRAMS =
check_PROGRAMS = tests/unit
tests_unit_SOURCES =
systemdsystemunit_DATA =
dist_man_MANS = doc/man/tally.1
SUFFIXES = .fuzzer .bpf.c .bpf.inc
BUILT_SOURCES =
CLEANFILES =
EXTRA_DIST = LICENSE README.md quickstart doc debian

# Fills in the installation's directories: $(SUBSTITUTE) FILE.in > FILE
SUBSTITUTE = sed -e 's|@prefix[@]|$(prefix)|g' -e 's|@bindir[@]|$(bindir)|g' \
	-e 's|@sbindir[@]|$(sbindir)|g' -e 's|@libdir[@]|$(libdir)|g' \
	-e 's|@includedir[@]|$(includedir)|g' -e 's|@sysconfdir[@]|$(sysconfdir)|g' \
	-e 's|@VERSION[@]|$(VERSION)|g'

include libevents/local.am
include libsample/image/local.am
include libsample/units/local.am
include libsample/cgroup/local.am
include libsample/store/local.am
include libsample/control/local.am
include daemon/local.am
include daemon/alloc/local.am
include daemon/collect/local.am
include daemon/record/local.am
include daemon/unwind/local.am
include daemon/service/local.am
include tools/local.am
include tests/local.am
include tests/fuzz/local.am
