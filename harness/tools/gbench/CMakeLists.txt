# The installed target tickproof::benchmark. Only its header uses Google Benchmark, so the library builds without.
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
add_library(tickproof_benchmark SHARED ${sources})
target_include_directories(tickproof_benchmark PUBLIC $<BUILD_INTERFACE:${CMAKE_CURRENT_SOURCE_DIR}/include>)
target_compile_features(tickproof_benchmark INTERFACE cxx_std_14)
target_link_libraries(tickproof_benchmark PRIVATE runner workloads)
target_link_options(tickproof_benchmark PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map LINKER:--no-undefined)
set_target_properties(tickproof_benchmark PROPERTIES EXPORT_NAME benchmark SOVERSION 1)

include(CMakePackageConfigHelpers)
set(version_file ${CMAKE_CURRENT_BINARY_DIR}/tickproof-config-version.cmake)
write_basic_package_version_file(${version_file} COMPATIBILITY AnyNewerVersion)

set(package_folder ${CMAKE_INSTALL_LIBDIR}/cmake/tickproof)
install(TARGETS tickproof_benchmark EXPORT tickproof-targets LIBRARY NAMELINK_SKIP
  INCLUDES DESTINATION ${CMAKE_INSTALL_INCLUDEDIR})
install(DIRECTORY include/ TYPE INCLUDE)
install(EXPORT tickproof-targets NAMESPACE tickproof:: DESTINATION ${package_folder})
install(FILES tickproof-config.cmake ${version_file} DESTINATION ${package_folder})
