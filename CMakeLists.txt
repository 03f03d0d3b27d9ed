cmake_minimum_required(VERSION 3.25)
project(tickproof VERSION 0.1.0 LANGUAGES CXX)

set(CMAKE_CXX_STANDARD 20)
set(CMAKE_CXX_STANDARD_REQUIRED ON)
set(CMAKE_CXX_EXTENSIONS OFF)
set(CMAKE_EXPORT_COMPILE_COMMANDS ON)
set(CMAKE_POSITION_INDEPENDENT_CODE ON)
set(CMAKE_RUNTIME_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
set(CMAKE_LIBRARY_OUTPUT_DIRECTORY ${PROJECT_BINARY_DIR})
if(NOT CMAKE_BUILD_TYPE)
  set(CMAKE_BUILD_TYPE Release CACHE STRING "Build type" FORCE)
endif()
set(CMAKE_CXX_FLAGS_RELEASE "-O2 -DNDEBUG")

option(TICKPROOF_TESTS "Build the tests, and the benchmarks on demand" OFF)
# Most of the compile time is library headers, which a batch of files parses once.
option(CMAKE_UNITY_BUILD "Compile files in batches" ON)
set(CMAKE_UNITY_BUILD_BATCH_SIZE 32)
# A library then need not wait for those that it only links.
set(CMAKE_OPTIMIZE_DEPENDENCIES ON)

find_program(CMAKE_CXX_COMPILER_LAUNCHER ccache)
if(NOT CMAKE_CXX_COMPILER_LAUNCHER)
  set(CMAKE_CXX_COMPILER_LAUNCHER "")
endif()

# The Python package's library leaves out whatever it does not call.
add_compile_options(-ffunction-sections -fdata-sections)
add_compile_options(-Wall -Wextra -Wshadow -Wno-missing-field-initializers)

find_package(PkgConfig REQUIRED)
find_package(Threads REQUIRED)
find_package(Boost REQUIRED)
find_package(CLI11 REQUIRED)
find_package(fmt REQUIRED)
find_package(OpenCL REQUIRED)
find_package(OpenSSL REQUIRED COMPONENTS Crypto)
find_package(ZLIB REQUIRED)
pkg_check_modules(hwloc REQUIRED IMPORTED_TARGET hwloc)
pkg_check_modules(rapidjson REQUIRED IMPORTED_TARGET RapidJSON)
pkg_check_modules(tomlplusplus REQUIRED IMPORTED_TARGET tomlplusplus)
pkg_check_modules(xxhash REQUIRED libxxhash)
find_library(CSV_LIBRARY csv REQUIRED)
find_library(PFM_LIBRARY pfm REQUIRED)

include(GNUInstallDirs)
# The layers and the report package, which the installed program finds by a relative path.
set(data_folder ${CMAKE_INSTALL_LIBDIR}/tickproof)
file(RELATIVE_PATH data_from_program ${CMAKE_INSTALL_FULL_BINDIR} ${CMAKE_INSTALL_FULL_LIBDIR}/tickproof)

include(cmake/parts.cmake)
include(cmake/embed_kernels.cmake)

add_subdirectory(harness)
tickproof_part(suites OBJECT USES suite)
target_include_directories(suites PUBLIC ${PROJECT_SOURCE_DIR})

tickproof_program(tickproof)
# Whoever has built the program can install.
add_dependencies(tickproof tickproof_benchmark tickproof_python)
# In the build folder, the program looks for its layers and its report package beside itself.
file(CREATE_LINK ${PROJECT_SOURCE_DIR}/reports ${PROJECT_BINARY_DIR}/reports SYMBOLIC)

include(cmake/install.cmake)

if(TICKPROOF_TESTS)
  enable_testing()
  add_subdirectory(tests)
  add_subdirectory(benchmarks EXCLUDE_FROM_ALL)
  # A test audits what this one writes.
  set_property(TARGET group_read_benchmark PROPERTY EXCLUDE_FROM_ALL OFF)
endif()
