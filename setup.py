"""Builds the messages into a wheel, with the same CMake project that colcon builds.

Without the ROS wheels in the build environment, the wheel has the API and the command alone.
"""

import os
import shutil
import subprocess
import sys
from importlib.util import find_spec
from pathlib import Path

from setuptools import Extension, setup
from setuptools.command.build_ext import build_ext

GENERATORS = None if os.environ.get("ROS_DISTRO") else find_spec("ament_package")


class BuildMessages(build_ext):
    def run(self) -> None:
        assert GENERATORS and GENERATORS.origin
        packages = Path(GENERATORS.origin).parents[1]
        ros, build = packages.parents[2], Path(self.build_temp).absolute()
        prefix = build / "prefix"
        shutil.rmtree(build, ignore_errors=True)  # Its cache names another build environment.
        libraries = os.pathsep.join(map(str, [ros / "lib", *packages.glob("ros_*.libs")]))
        environment = os.environ | {"AMENT_PREFIX_PATH": str(ros), "LD_LIBRARY_PATH": libraries}
        options = {
            "BUILD_TESTING": "OFF",
            "CMAKE_BUILD_TYPE": "Release",
            "CMAKE_INSTALL_PREFIX": prefix,
            "CMAKE_PREFIX_PATH": ros,
            "Python3_EXECUTABLE": sys.executable,
        }
        for arguments in (
            ["-S", ".", "-B", build, *(f"-D{name}={value}" for name, value in options.items())],
            ["--build", build, "--parallel", str(os.cpu_count())],
            ["--install", build],
        ):
            subprocess.run(["cmake", *arguments], check=True, env=environment)

        (built,) = prefix.glob("lib/python3*/site-packages/pose_ros")
        shutil.copytree(built, Path(self.build_lib, "pose_ros"), dirs_exist_ok=True)
        # ROS finds type support, launch files and executables under the environment's prefix.
        files = [
            *prefix.glob("lib/*.so"),
            *prefix.glob("lib/pose_ros/*"),
            *prefix.glob("share/**/*"),
        ]
        self.distribution.data_files += [
            (str(path.parent.relative_to(prefix)), [str(path)]) for path in files if path.is_file()
        ]


setup(
    ext_modules=[Extension("pose_ros.messages", [])] if GENERATORS else [],
    cmdclass={"build_ext": BuildMessages} if GENERATORS else {},
    data_files=[("share/pose_ros", ["package.xml"])],
)
