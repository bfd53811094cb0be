dnl TALLY_MISSING(WHAT, DEBIAN-PACKAGE): notes a missing dependency, to be reported with the others.
AC_DEFUN([TALLY_MISSING], [tally_missing="$tally_missing
  $1 (Debian package $2)"])

dnl TALLY_MODULE(VARIABLE, PKG-CONFIG-MODULE, DEBIAN-PACKAGE)
AC_DEFUN([TALLY_MODULE], [
	PKG_CHECK_MODULES([$1], [$2], [], [TALLY_MISSING([$2], [$3])])
	dependency_cflags="$dependency_cflags $$1_CFLAGS"])

dnl TALLY_LIBRARY(VARIABLE, LIBRARY, FUNCTION, DEBIAN-PACKAGE): for those without pkg-config.
AC_DEFUN([TALLY_LIBRARY], [
	AC_CHECK_LIB([$2], [$3], [AC_SUBST([$1_LIBS], [-l$2])],
		[TALLY_MISSING([lib$2 with $3()], [$4])])])

dnl TALLY_PROGRAM(VARIABLE, NAMES, DEBIAN-PACKAGE)
AC_DEFUN([TALLY_PROGRAM], [
	AC_ARG_VAR([$1], [path of $2])
	AC_PATH_PROGS([$1], [$2], [], [$PATH:/usr/sbin])
	AS_IF([test -z "$$1"], [TALLY_MISSING([$2], [$3])])])

dnl TALLY_FEATURE(NAME, SYMBOL, DESCRIPTION, CHECKS): a part that is left out, with a notice, when
dnl its CHECKS find something missing. With --enable-NAME that is an error.
AC_DEFUN([TALLY_FEATURE], [
	AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [build without $3])], [], [enable_$1=auto])
	AS_IF([test "$enable_$1" != no], [
		tally_missing_before=$tally_missing
		tally_missing=
		$4
		AS_IF([test "$enable_$1" = auto && test -n "$tally_missing"], [
			tally_left_out="${tally_left_out}Building without $3, for want of:$tally_missing
"
			tally_missing=
			enable_$1=no])
		tally_missing=$tally_missing_before$tally_missing])
	AS_IF([test "$enable_$1" != no], [AC_DEFINE([$2], [1], [Built with $3.])])
	AM_CONDITIONAL([$2], [test "$enable_$1" != no])])
