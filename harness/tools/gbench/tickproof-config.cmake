include(CMakeFindDependencyMacro)
find_dependency(OpenCL)
# A project may build Google Benchmark itself.
if(NOT TARGET benchmark::benchmark)
  find_dependency(benchmark 1.6)
endif()

if(NOT TARGET tickproof::benchmark)
  include("${CMAKE_CURRENT_LIST_DIR}/tickproof-targets.cmake")
  target_link_libraries(tickproof::benchmark INTERFACE benchmark::benchmark OpenCL::OpenCL)
endif()
