# The library behind the Python package. It takes from the parts' archives only what it calls, and links none of
# their libraries, so that a wheel runs wherever there is a C++ runtime.
set(harness ${PROJECT_SOURCE_DIR}/harness)
file(GLOB sources CONFIGURE_DEPENDS *.cpp)
# These parts' archives would bring every workload and counter along, since those register themselves.
add_library(tickproof_python MODULE ${sources}
  ${harness}/counters/gpu/amdgpu_metrics.cpp
  ${harness}/counters/gpu/nvml.cpp ${harness}/counters/gpu/sysfs_telemetry.cpp ${harness}/counters/gpu/telemetry.cpp
  ${harness}/runner/local_calibration.cpp ${harness}/runner/timing_loop.cpp ${harness}/runs/json.cpp
  ${harness}/workloads/chain.cpp ${harness}/workloads/pattern.cpp)
set_source_files_properties(fmt_definitions.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON
  COMPILE_OPTIONS "-O0;$<$<CXX_COMPILER_ID:GNU>:-fkeep-inline-functions>")
set_source_files_properties(opencl_dispatch.cpp PROPERTIES SKIP_UNITY_BUILD_INCLUSION ON)
target_include_directories(tickproof_python PRIVATE ${harness})
target_include_directories(tickproof_python SYSTEM PRIVATE ${OpenCL_INCLUDE_DIRS} ${rapidjson_INCLUDE_DIRS}
  $<TARGET_PROPERTY:fmt::fmt,INTERFACE_INCLUDE_DIRECTORIES>)
foreach(part suite judge device system stats model)
  target_link_libraries(tickproof_python PRIVATE $<TARGET_FILE:${part}>)
  add_dependencies(tickproof_python ${part})
endforeach()
target_link_libraries(tickproof_python PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
# The sanitizers' tables refer to code that is never called, so the linker cannot leave it out.
if(CMAKE_BUILD_TYPE STREQUAL Sanitize)
  target_link_libraries(tickproof_python PRIVATE $<LINK_ONLY:device>)
endif()
target_link_options(tickproof_python PRIVATE
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/exports.map,--gc-sections,--no-undefined)

# With build/python on PYTHONPATH, the package works from the build folder.
set(package ${PROJECT_BINARY_DIR}/python/tickproof)
set_target_properties(tickproof_python PROPERTIES OUTPUT_NAME tickproof LIBRARY_OUTPUT_DIRECTORY ${package})
file(MAKE_DIRECTORY ${package})
file(GLOB modules CONFIGURE_DEPENDS ${PROJECT_SOURCE_DIR}/python/tickproof/*.py ${PROJECT_SOURCE_DIR}/python/tickproof/py.typed)
foreach(module ${modules})
  cmake_path(GET module FILENAME name)
  file(CREATE_LINK ${module} ${package}/${name} SYMBOLIC)
endforeach()

# The folder depends on the prefix, which is chosen only as it installs.
install(SCRIPT ${PROJECT_SOURCE_DIR}/packaging/python_folder.cmake)
install(TARGETS tickproof_python DESTINATION \${python_folder}/tickproof)
install(FILES ${modules} DESTINATION \${python_folder}/tickproof)
