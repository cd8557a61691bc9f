from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, version


class Zydis(CMakePackage):
    """An x86 and x86-64 disassembler library."""

    homepage = "https://zydis.re"
    git = "https://github.com/zyantific/zydis.git"

    version("4.0.0", tag="v4.0.0")

    depends_on("c", type="build")
    depends_on("cxx", type="build")
    depends_on("zycore")

    def cmake_args(self):
        return [self.define("ZYAN_SYSTEM_ZYCORE", True),
                self.define("ZYDIS_BUILD_SHARED_LIB", True),
                self.define("ZYDIS_BUILD_EXAMPLES", False),
                self.define("ZYDIS_BUILD_TOOLS", False)]
