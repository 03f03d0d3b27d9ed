# From the bottom up. A part includes only what it USES, directly or not; tests/test_layout.py holds it to that.
tickproof_part(model STATIC USES fmt::fmt)
tickproof_part(stats STATIC USES Boost::boost)
tickproof_part(system STATIC USES model OpenSSL::Crypto PkgConfig::hwloc Threads::Threads ${CMAKE_DL_LIBS})
tickproof_part(device STATIC USES stats system OpenCL::OpenCL)
tickproof_part(counters STATIC USES system ${PFM_LIBRARY})
tickproof_part(workloads OBJECT USES counters device stats)
tickproof_part(judge STATIC USES model stats)
tickproof_part(suite STATIC USES judge)
tickproof_part(runs STATIC USES suite system PkgConfig::rapidjson)
tickproof_part(runner STATIC USES runs workloads)
tickproof_part(compare STATIC USES runner)
tickproof_part(lab STATIC USES compare)
tickproof_part(audit STATIC DIRECTORY tools/audit USES compare ${CSV_LIBRARY} ZLIB::ZLIB)
tickproof_part(doctor STATIC DIRECTORY tools/doctor USES runner)
tickproof_part(selftest STATIC DIRECTORY tools/selftest USES compare)
tickproof_part(stat STATIC DIRECTORY tools/stat USES compare)
tickproof_part(trace STATIC DIRECTORY tools/trace USES compare)
tickproof_part(cli OBJECT USES audit doctor lab selftest stat trace CLI11::CLI11)

# Its archive holds the workloads' objects, so it must wait for them.
add_dependencies(runner workloads)

tickproof_layer(fault tools/selftest/layer device/faults/chooser.cpp device/faults/forger.cpp
  device/faults/injection.cpp device/faults/spec.cpp)
tickproof_layer(trace tools/trace/layer)
target_include_directories(tickproof_trace_layer SYSTEM PRIVATE ${xxhash_INCLUDE_DIRS})
# CUDA's driver loads this one. It finds CUPTI at run time, and exports only its entry point.
file(GLOB injection_sources CONFIGURE_DEPENDS tools/trace/injection/*.cpp)
add_library(tickproof_trace_injection MODULE ${injection_sources} tools/trace/layer/journal.cpp)
target_include_directories(tickproof_trace_injection PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(tickproof_trace_injection PRIVATE Threads::Threads ${CMAKE_DL_LIBS})
target_link_options(tickproof_trace_injection PRIVATE LINKER:--no-undefined LINKER:-z,nodelete
  LINKER:--version-script=${CMAKE_CURRENT_SOURCE_DIR}/tools/trace/injection/exports.map)
add_dependencies(layers tickproof_trace_injection)
install(TARGETS tickproof_trace_injection DESTINATION ${data_folder})
add_subdirectory(tools/gbench)
add_subdirectory(tools/python)

# Two batches, so that the option parser's header is compiled once.
get_target_property(cli_sources cli SOURCES)
set_source_files_properties(${cli_sources} PROPERTIES UNITY_GROUP commands)
list(FILTER cli_sources INCLUDE REGEX "/cli/(parser/[^/]+|main\\.cpp)$")
set_source_files_properties(${cli_sources} PROPERTIES UNITY_GROUP parser)
set_target_properties(cli PROPERTIES UNITY_BUILD_MODE GROUP)

set_property(TARGET device compare APPEND PROPERTY INCLUDE_DIRECTORIES ${PROJECT_BINARY_DIR}/generated)
target_compile_definitions(system PRIVATE
  "TICKPROOF_DATA_FROM_PROGRAM=\"${data_from_program}\"")
target_link_libraries(model PRIVATE Boost::boost)
target_compile_definitions(runner PUBLIC TICKPROOF_VERSION="${PROJECT_VERSION}")

target_link_libraries(system PUBLIC PkgConfig::tomlplusplus)

include(${PROJECT_SOURCE_DIR}/cmake/ptx.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/cupti.cmake)
include(${PROJECT_SOURCE_DIR}/cmake/papi.cmake)
