# One folder of sources as one library. Parts whose files register themselves are OBJECT libraries,
# because a static archive would drop them.
function(tickproof_part name kind)
  cmake_parse_arguments(PART "" "DIRECTORY" "USES" ${ARGN})
  if(NOT PART_DIRECTORY)
    set(PART_DIRECTORY ${name})
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PART_DIRECTORY}/*.cpp)
  list(FILTER sources EXCLUDE REGEX "/(layer|injection)/[^/]+$")
  add_library(${name} ${kind} ${sources})
  target_include_directories(${name} PUBLIC ${PROJECT_SOURCE_DIR}/harness)
  target_link_libraries(${name} PUBLIC ${PART_USES})
endfunction()

# The whole program from the parts' objects, with the suites of any further sources.
function(tickproof_program name)
  add_executable(${name} ${ARGN})
  target_link_libraries(${name} PRIVATE cli suites workloads)
  add_dependencies(${name} layers)
endfunction()

# An OpenCL layer is loaded into other programs, so it exports the loader's two entry points and nothing else.
# It reaches the driver through the table that it is given, and does not link the loader.
add_custom_target(layers)
function(tickproof_layer name folder)
  set(common ${PROJECT_SOURCE_DIR}/harness/device/opencl/layer)
  file(GLOB sources CONFIGURE_DEPENDS ${common}/*.cpp ${folder}/*.cpp ${ARGN})
  set(target tickproof_${name}_layer)
  add_library(${target} MODULE ${sources})
  target_include_directories(${target} PRIVATE ${PROJECT_SOURCE_DIR}/harness ${OpenCL_INCLUDE_DIRS})
  target_link_libraries(${target} PRIVATE Threads::Threads)
  target_link_options(${target} PRIVATE LINKER:--version-script=${common}/exports.map LINKER:--no-undefined)
  set_target_properties(${target} PROPERTIES CXX_VISIBILITY_PRESET hidden VISIBILITY_INLINES_HIDDEN ON)
  add_dependencies(layers ${target})
  install(TARGETS ${target} DESTINATION ${data_folder})
endfunction()
