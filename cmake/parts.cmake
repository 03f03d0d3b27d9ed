# One folder of sources as one library. Parts whose files register themselves are OBJECT libraries,
# because a static archive would drop them.
function(tickproof_part name kind)
  cmake_parse_arguments(PART "" "DIRECTORY" "USES" ${ARGN})
  if(NOT PART_DIRECTORY)
    set(PART_DIRECTORY ${CMAKE_CURRENT_SOURCE_DIR}/${name})
  endif()
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${PART_DIRECTORY}/*.cpp)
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

# Only these sources are compiled with toml++'s flags, which also keeps its header out of unity batches.
function(tickproof_reads_toml)
  set_source_files_properties(${ARGN} PROPERTIES COMPILE_OPTIONS "${tomlplusplus_CFLAGS}")
endfunction()
