AC_PREREQ([2.69])
AC_INIT([Abut], [1.0.0], [], [abut])
AC_CONFIG_SRCDIR([core/include/abut/abut.h])
AC_CONFIG_AUX_DIR([build-aux])
AC_CONFIG_MACRO_DIRS([m4])
AC_CANONICAL_HOST
AM_INIT_AUTOMAKE([1.14 foreign subdir-objects tar-ustar -Wall -Werror])
AM_SILENT_RULES([yes])

: "${CFLAGS=-O3 -g1}"
AC_PROG_CC
: "${AR_FLAGS=cr}" "${ARFLAGS=cr}"
AC_SUBST([ARFLAGS])
AM_PROG_AR
AC_PROG_LN_S
LT_INIT([disable-static dlopen])
LT_LIB_M

AC_OPENMP
AS_IF([test "$ac_cv_prog_c_openmp" = unsupported], [AC_MSG_ERROR([Abut needs a compiler with OpenMP])])
PKG_PROG_PKG_CONFIG
PKG_CHECK_MODULES([XML], [libxml-2.0 >= 2.9])
PKG_CHECK_MODULES([ZLIB], [zlib])
AC_CHECK_HEADER([ltdl.h], [], [AC_MSG_ERROR([ltdl.h is missing; install libltdl-dev])])
AC_CHECK_LIB([ltdl], [lt_dlopen], [LTDL_LIBS=-lltdl], [AC_MSG_ERROR([libltdl is missing; install libltdl-dev])])
AC_CHECK_HEADER([uniconv.h], [], [AC_MSG_ERROR([uniconv.h is missing; install libunistring-dev])])
AC_CHECK_LIB([unistring], [u8_conv_from_encoding], [AC_SUBST([UNISTRING_LIBS], [-lunistring])],
    [AC_MSG_ERROR([libunistring is missing; install libunistring-dev])])
AC_CHECK_FUNC([dladdr], [], [DL_LIBS=-ldl LTDL_LIBS="$LTDL_LIBS -ldl"])
AC_SUBST([DL_LIBS])
AC_SUBST([LTDL_LIBS])
PKG_CHECK_MODULES([CHECK], [check >= 0.15], [have_check=yes], [have_check=no])
AM_CONDITIONAL([HAVE_CHECK], [test "$have_check" = yes])

# ABUT_OPTIONAL(name, what it serves, a search that sets have_NAME=no if it fails)
AC_DEFUN([ABUT_OPTIONAL], [
    AC_ARG_WITH([$1], [AS_HELP_STRING([--without-$1], [leave out $2])])
    have_$1=no
    AS_IF([test "$with_$1" != no], [have_$1=yes; $3])
    AS_IF([test "$with_$1$have_$1" = yesno], [AC_MSG_ERROR([--with-$1 is given, but that library is missing])])
    AM_CONDITIONAL(m4_toupper([HAVE_$1]), [test "$have_$1" = yes])])

ABUT_OPTIONAL([png], [pictures], [PKG_CHECK_MODULES([PNG], [libpng >= 1.6], [], [have_png=no])])
ABUT_OPTIONAL([hdf5], [checkpoints], [PKG_CHECK_MODULES([HDF5], [hdf5 >= 1.10.7], [], [have_hdf5=no])])
HDF5_CFLAGS=$(echo " $HDF5_CFLAGS" | sed 's/ -I/ -isystem /g')
ABUT_OPTIONAL([suitesparse], [the direct solver], [
    AC_CHECK_HEADERS([suitesparse/amd.h suitesparse/cholmod.h suitesparse/ldl.h], [], [have_suitesparse=no])
    AC_CHECK_LIB([amd], [amd_order], [:], [have_suitesparse=no])
    AC_CHECK_LIB([cholmod], [cholmod_l_nested_dissection], [:], [have_suitesparse=no])
    AC_CHECK_LIB([ldl], [ldl_symbolic], [:], [have_suitesparse=no])])
# OpenBLAS's build for OpenMP is the one that starts no threads of its own and that several threads may call at once.
# Debian keeps it in a folder of its own, and may have made another build the system's BLAS.
AC_ARG_WITH([blas], [AS_HELP_STRING([--with-blas=FOLDER],
    [where CHOLMOD's libblas.so.3 and liblapack.so.3 are @<:@Debian's OpenBLAS for OpenMP, or else the system's@:>@])])
AS_CASE([$with_blas], [/*|no], [], [""|yes], [with_blas=/usr/lib/$($CC -print-multiarch 2>/dev/null)/openblas-openmp],
        [AC_MSG_ERROR([--with-blas needs an absolute folder])])
AS_IF([test "$with_blas" != no], [BLAS_FOLDER_FLAG="-DBLAS_FOLDER='\"$with_blas\"'"])
AC_SUBST([BLAS_FOLDER_FLAG])
ABUT_OPTIONAL([qhull], [hulls and convex decomposition], [
    AC_CHECK_HEADERS([libqhull_r/libqhull_r.h], [], [have_qhull=no])
    AC_CHECK_LIB([qhull_r], [qh_new_qhull], [:], [have_qhull=no])])
ABUT_OPTIONAL([assimp], [COLLADA and glTF meshes], [PKG_CHECK_MODULES([ASSIMP], [assimp >= 5], [], [have_assimp=no])])
AS_IF([test "$have_assimp" = yes], [
    assimp_library=$($PKG_CONFIG --variable=libdir assimp)/libassimp.so
    ASSIMP_SONAME=$($OBJDUMP -p "$assimp_library" 2>/dev/null | sed -n 's/^ *SONAME *//p')])
AC_SUBST([ASSIMP_SONAME], [${ASSIMP_SONAME:-libassimp.so}])
ABUT_OPTIONAL([gmp], [the tests of exact predicates], [AC_CHECK_HEADER([gmp.h], [], [have_gmp=no])])

AC_ARG_WITH([mpi], [AS_HELP_STRING([--with-mpi], [build the plugin for MPI, which needs Zoltan @<:@if both are found@:>@])])
AC_ARG_VAR([ZOLTAN_CFLAGS], [C compiler flags for Zoltan])
AC_ARG_VAR([ZOLTAN_LIBS], [linker flags for Zoltan])
have_mpi=no
AS_IF([test "$with_mpi" != no], [PKG_CHECK_MODULES([MPI], [mpi-c], [have_mpi=yes], [:])])
AS_IF([test "$have_mpi" = yes], [
    MPI_CFLAGS=$(echo " $MPI_CFLAGS" | sed 's/ -I/ -isystem /g')
    : "${ZOLTAN_CFLAGS:=-isystem /usr/include/trilinos}" "${ZOLTAN_LIBS:=-ltrilinos_zoltan}"
    kept_cppflags=$CPPFLAGS kept_libs=$LIBS
    CPPFLAGS="$CPPFLAGS $MPI_CFLAGS $ZOLTAN_CFLAGS" LIBS="$ZOLTAN_LIBS $MPI_LIBS $LIBM $LIBS"
    AC_MSG_CHECKING([for Zoltan])
    AC_LINK_IFELSE([AC_LANG_PROGRAM([[#include <zoltan.h>]], [[return !Zoltan_Create(MPI_COMM_WORLD);]])], [], [have_mpi=no])
    AC_MSG_RESULT([$have_mpi])
    CPPFLAGS=$kept_cppflags LIBS=$kept_libs])
AS_IF([test "$with_mpi$have_mpi" = yesno],
      [AC_MSG_ERROR([MPI or Zoltan is missing; set MPI_CFLAGS, MPI_LIBS, ZOLTAN_CFLAGS and ZOLTAN_LIBS])])
AM_CONDITIONAL([HAVE_MPI], [test "$have_mpi" = yes])

# The name of the plugins' folder holds the ABI version, so that two versions can be installed together.
AC_SUBST([ABI_VERSION], [$(sed -n 's/^#define ABUT_ABI_VERSION \(@<:@0-9@:>@*\)U$/\1/p' "$srcdir/core/include/abut/plugin.h")])
AC_SUBST([plugindir], ['${libdir}/abut-'$ABI_VERSION])

# Libtool will not link an archive into a shared library, but passes a flag on, after the objects.
AC_SUBST([LINK_TOOLKIT], [-Wl,libabut-toolkit.a])
AC_SUBST([LINK_AVX2_TOOLKIT], [-Wl,libtoolkit-avx2.a])

# Plugins with hot loops are built a second time, and the loader takes that build where the processor can run it.
AC_ARG_ENABLE([avx2], [AS_HELP_STRING([--disable-avx2], [do not build the plugins for AVX2 and FMA as well])],
              [], [enable_avx2=yes])
AS_CASE([$host_cpu], [x86_64], [], [enable_avx2=no])
AM_CONDITIONAL([AVX2], [test "$enable_avx2" = yes])

# A replay takes in three.js when it is written, so the folder need not exist yet.
AC_ARG_WITH([three], [AS_HELP_STRING([--with-three=FOLDER], [where three.min.js is @<:@/usr/share/javascript/three@:>@])])
AS_CASE([$with_three], [/*], [], [""|yes], [with_three=/usr/share/javascript/three],
        [AC_MSG_ERROR([--with-three needs an absolute folder])])
AC_SUBST([THREE_FOLDER], [$with_three])

AC_ARG_ENABLE([werror], [AS_HELP_STRING([--enable-werror], [treat compiler warnings as errors])])
AS_IF([test "$enable_werror" = yes], [WERROR=-Werror])
AC_SUBST([WERROR])
# Clang counts every widening of a float, even of INFINITY, and GCC only those within arithmetic.
AC_CHECK_DECL([__clang__], [], [PROMOTIONS=-Wdouble-promotion])
AC_SUBST([PROMOTIONS])

AC_CONFIG_FILES([Makefile abut.pc])
AC_OUTPUT

AS_IF([test "$have_check" = no], [AC_MSG_NOTICE([left out: the test suites, which need Check 0.15])])
AS_IF([test "$have_suitesparse" = no], [AC_MSG_NOTICE([left out: SparseLDLSolver, which needs SuiteSparse's AMD, LDL and CHOLMOD with METIS])])
AS_IF([test "$have_suitesparse" = yes && test ! -e "$with_blas/libblas.so.3"],
      [AC_MSG_NOTICE([SparseLDLSolver will use the system's BLAS, and is slow on large bodies unless that is an optimised one])])
AS_IF([test "$have_qhull" = no], [AC_MSG_NOTICE([left out: hulls and convex decomposition, which need the reentrant Qhull])])
AS_IF([test "$have_assimp" = no], [AC_MSG_NOTICE([left out: COLLADA and glTF meshes, which need Assimp 5])])
AS_IF([test "$have_png" = no], [AC_MSG_NOTICE([left out: --png, which needs libpng 1.6])])
AS_IF([test "$have_hdf5" = no], [AC_MSG_NOTICE([left out: checkpoints, which need HDF5 1.10.7])])
AS_IF([test "$have_mpi" = no], [AC_MSG_NOTICE([left out: runs on several ranks, which need MPI and Zoltan])])
AS_IF([test "$enable_avx2" = no], [AC_MSG_NOTICE([left out: the AVX2 builds of the plugins])])
