from spack_repo.builtin.build_systems.cmake import CMakePackage

from spack.package import depends_on, requires, version


class Ompscope(CMakePackage):
    """A profiler for unmodified OpenMP programs."""

    # There is no archive to download: build a checkout with `spack dev-build ompscope@main`.
    version("main")

    requires("platform=linux")

    depends_on("c", type="build")
    depends_on("cmake@3.18:", type="build")
    depends_on("pkgconfig", type="build")
    depends_on("capstone@4:5")
    depends_on("elfutils@0.171:")
    depends_on("hwloc@2.1:")
    depends_on("jansson@2.13:")
    depends_on("libiberty+pic")
    depends_on("libpfm4")
    depends_on("sqlite@3.26:")
    depends_on("zlib-api")
    depends_on("zydis@4")
