from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, version


class Zycore(CMakePackage):
    """The support library of Zydis."""

    homepage = git = "https://github.com/zyantific/zycore-c"

    version("1.4.1", tag="v1.4.1")

    depends_on("c", type="build")
    depends_on("cxx", type="build")

    def cmake_args(self):
        return [self.define("ZYCORE_BUILD_SHARED_LIB", True)]
