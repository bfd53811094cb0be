AC_INIT([tally], [0.1.0])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CONFIG_HEADERS([config.h])
AM_INIT_AUTOMAKE([foreign subdir-objects tar-ustar -Wall])
AM_SILENT_RULES([yes])

AC_PROG_CC
AC_USE_SYSTEM_EXTENSIONS
AM_PROG_AR
LT_INIT([disable-static])
m4_ifndef([PKG_PROG_PKG_CONFIG], [m4_fatal([pkg-config is missing (Debian package pkg-config)])])
PKG_PROG_PKG_CONFIG
PKG_INSTALLDIR

AS_CASE([$host_cpu],
	[x86_64], [AC_SUBST([BPF_ARCH], [x86])],
	[aarch64], [AC_SUBST([BPF_ARCH], [arm64])],
	[AC_MSG_ERROR([tally runs on x86-64 and arm64, not on $host_cpu])])

dnl The compiler warns of what that GLib lacks, and not of what later ones deprecate.
TALLY_MODULE([GLIB], [glib-2.0 >= 2.70], [libglib2.0-dev])
AC_DEFINE([GLIB_VERSION_MIN_REQUIRED], [GLIB_VERSION_2_70], [The oldest GLib that will do.])
AC_DEFINE([GLIB_VERSION_MAX_ALLOWED], [GLIB_VERSION_2_70], [Nothing newer may be used.])
TALLY_MODULE([ELF], [libelf], [libelf-dev])
TALLY_MODULE([DW], [libdw], [libdw-dev])
TALLY_MODULE([DEBUGINFOD], [libdebuginfod], [libdebuginfod-dev])
TALLY_MODULE([POPT], [popt], [libpopt-dev])
TALLY_MODULE([CHECK], [check >= 0.13], [check])
TALLY_MODULE([CAP], [libcap], [libcap-dev])
TALLY_MODULE([SYSTEMD], [libsystemd], [libsystemd-dev])
TALLY_MODULE([ZSTD], [libzstd], [libzstd-dev])
TALLY_MODULE([XXHASH], [libxxhash], [libxxhash-dev])
TALLY_MODULE([LZMA], [liblzma], [liblzma-dev])
TALLY_MODULE([ZLIB], [zlib], [zlib1g-dev])
TALLY_LIBRARY([DEFLATE], [deflate], [libdeflate_alloc_decompressor], [libdeflate-dev])
TALLY_MODULE([JSON], [json-c], [libjson-c-dev])
TALLY_MODULE([HTTPD], [libmicrohttpd >= 0.9.75], [libmicrohttpd-dev])
TALLY_MODULE([PROTOBUF], [libprotobuf-c], [libprotobuf-c-dev])
TALLY_PROGRAM([PROTOC_C], [protoc], [protobuf-compiler])
TALLY_PROGRAM([PROTOC_GEN_C], [protoc-gen-c], [protobuf-c-compiler])
TALLY_LIBRARY([IBERTY], [iberty], [cplus_demangle], [libiberty-dev])

TALLY_FEATURE([bpf], [HAVE_BPF], [the in-kernel unwinder], [
	TALLY_MODULE([BPF], [libbpf >= 1.0], [libbpf-dev])
	TALLY_PROGRAM([CLANG], [clang], [clang])])
TALLY_FEATURE([libpfm], [HAVE_LIBPFM], [each CPU's own event names], [
	TALLY_LIBRARY([PFM], [pfm], [pfm_initialize], [libpfm4-dev])])
TALLY_FEATURE([disassembly], [HAVE_DISASSEMBLY],
	[annotated assembly, and stacks through x86-64 code that has no unwind tables], [
	TALLY_LIBRARY([ZYDIS], [Zydis], [ZydisDecoderDecodeFull], [libzydis-dev])
	TALLY_MODULE([CAPSTONE], [capstone >= 4 capstone < 6], [libcapstone-dev])])
TALLY_FEATURE([top], [HAVE_TOP], [tally top], [
	TALLY_MODULE([NCURSES], [ncursesw], [libncurses-dev])])
TALLY_FEATURE([fleet], [HAVE_FLEET], [tally push and tally fleet], [
	TALLY_MODULE([CURL], [libcurl], [libcurl4-openssl-dev])])

AS_IF([test -n "$tally_missing"], [AC_MSG_ERROR([these are missing:$tally_missing])])

dnl Warnings in other projects' headers are not ours to fix, and config.h sets the feature macros.
AC_SUBST([DEPENDENCY_CFLAGS],
	[$(echo "$dependency_cflags" | sed 's/ -I/ -isystem /g; s/ -D_[[A-Z]]*_SOURCE[[=0-9]]*//g')])

AC_ARG_ENABLE([oprofile-names],
	[AS_HELP_STRING([--enable-oprofile-names], [install operf, opreport and OProfile's other commands])])
AM_CONDITIONAL([OPROFILE_NAMES], [test "$enable_oprofile_names" = yes])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [make compiler warnings errors])])
AS_IF([test "$enable_werror" = yes], [AC_SUBST([WERROR], [-Werror])])
dnl gcc checks these two. clang 14 also objects to scope guards, and to rows that leave zeros out.
AC_CHECK_DECL([__clang__],
	[AC_SUBST([CLANG_WARNINGS], ["-Wno-unused-variable -Wno-missing-field-initializers"])])

AC_ARG_WITH([systemdsystemunitdir],
	[AS_HELP_STRING([--with-systemdsystemunitdir=DIR], [where systemd units go])],
	[], [with_systemdsystemunitdir='${prefix}/lib/systemd/system'])
AC_SUBST([systemdsystemunitdir], [$with_systemdsystemunitdir])

AC_CONFIG_FILES([Makefile])
AC_OUTPUT
dnl Last, and also with --quiet, so that it is seen.
printf %s "$tally_left_out" >&2
