dnl TALLY_MISSING(WHAT, DEBIAN-PACKAGE): notes a missing dependency, to be reported with the others.
AC_DEFUN([TALLY_MISSING], [tally_missing="$tally_missing
  $1 (Debian package $2)"])

dnl TALLY_MODULE(VARIABLE, PKG-CONFIG-MODULE, DEBIAN-PACKAGE)
AC_DEFUN([TALLY_MODULE], [
	PKG_CHECK_MODULES([$1], [$2], [], [TALLY_MISSING([$2], [$3])])
	dependency_cflags="$dependency_cflags $$1_CFLAGS"])

dnl TALLY_LIBRARY(VARIABLE, LIBRARY, FUNCTION, DEBIAN-PACKAGE): for those without pkg-config.
AC_DEFUN([TALLY_LIBRARY], [
	AC_CHECK_LIB([$2], [$3], [AC_SUBST([$1_LIBS], [-l$2])], [TALLY_MISSING([lib$2], [$4])])])

dnl TALLY_PROGRAM(VARIABLE, NAMES, DEBIAN-PACKAGE)
AC_DEFUN([TALLY_PROGRAM], [
	AC_ARG_VAR([$1], [path of $2])
	AC_PATH_PROGS([$1], [$2], [], [$PATH:/usr/sbin])
	AS_IF([test -z "$$1"], [TALLY_MISSING([$2], [$3])])])

dnl TALLY_FEATURE(NAME, SYMBOL, DESCRIPTION, CHECKS): a part that --disable-NAME leaves out.
AC_DEFUN([TALLY_FEATURE], [
	AC_ARG_ENABLE([$1], [AS_HELP_STRING([--disable-$1], [build without $3])], [], [enable_$1=yes])
	AS_IF([test "$enable_$1" = yes], [
		AC_DEFINE([$2], [1], [Built with $3.])
		$4])
	AM_CONDITIONAL([$2], [test "$enable_$1" = yes])])
