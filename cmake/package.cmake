# Installing, the .deb, and the tarball. The program finds its agent relative to itself, so an
# installed tree can be moved.

# The tarball puts the libraries that ompscope needs here. Unlike a RUNPATH, an RPATH also serves
# those libraries' own dependencies.
set_property(TARGET ompscope APPEND PROPERTY INSTALL_RPATH "$ORIGIN/../lib/ompscope/bundled")
target_link_options(ompscope PRIVATE LINKER:--disable-new-dtags)

install(TARGETS ompscope DESTINATION bin)
install(FILES README.md DESTINATION share/doc/ompscope)
install(DIRECTORY docs examples DESTINATION share/doc/ompscope)
install(FILES packaging/modulefile DESTINATION share/ompscope/modulefiles/ompscope
    RENAME ${PROJECT_VERSION})

set(CPACK_GENERATOR DEB)
set(CPACK_PACKAGE_DIRECTORY ${PROJECT_BINARY_DIR}/package)
set(CPACK_PACKAGE_CONTACT "The ompscope maintainers")
set(CPACK_PACKAGE_DESCRIPTION_SUMMARY "profiler for unmodified OpenMP programs")
set(CPACK_PACKAGE_DESCRIPTION
    "ompscope accounts for all thread time of a program built with GCC or Clang,
names the line that caused each wait, predicts what a fix would save, and
says how far its figures can be trusted.")
set(CPACK_STRIP_FILES ON)
set(CPACK_DEBIAN_FILE_NAME DEB-DEFAULT)
set(CPACK_DEBIAN_PACKAGE_SECTION devel)
set(CPACK_DEBIAN_PACKAGE_SHLIBDEPS ON)
set(CPACK_DEBIAN_PACKAGE_SUGGESTS "graphviz, libdebuginfod1")
include(CPack)
