find_package(GTest REQUIRED)

# One program for each folder of tests, which mirror the source: tests/stats gives stats_test.
function(tickproof_tests folder)
  file(GLOB_RECURSE sources CONFIGURE_DEPENDS ${folder}/*_test.cpp)
  add_executable(${folder}_test ${sources})
  target_include_directories(${folder}_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_link_libraries(${folder}_test PRIVATE ${ARGN} GTest::gmock GTest::gtest_main)
  # Test bodies gain nothing from the optimiser, which would treble their compile time.
  target_compile_options(${folder}_test PRIVATE -O0)
  target_compile_definitions(${folder}_test PRIVATE RECORDED_RUNS="${CMAKE_CURRENT_SOURCE_DIR}/recorded"
    EXAMPLES="${PROJECT_SOURCE_DIR}/examples" CASES="${PROJECT_SOURCE_DIR}/../shared/cases")
  add_test(NAME ${folder} COMMAND ${folder}_test --gtest_brief=1)
endfunction()

tickproof_tests(model model)
tickproof_tests(stats stats)
tickproof_tests(system system)
tickproof_tests(counters counters judge)
tickproof_tests(judge judge)
tickproof_tests(suites suites compare)
tickproof_tests(runs runs suites)
tickproof_tests(runner runner workloads)
set_tests_properties(runner PROPERTIES ENVIRONMENT OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd)
tickproof_tests(compare compare)
tickproof_tests(lab lab suites workloads)
tickproof_tests(tools doctor selftest stat workloads)

foreach(api opencl cuda)
  set(archive ${CMAKE_CURRENT_SOURCE_DIR}/gate/recorded/h100-${api}.tar.xz)
  set_property(DIRECTORY APPEND PROPERTY CMAKE_CONFIGURE_DEPENDS ${archive})
  file(ARCHIVE_EXTRACT INPUT ${archive} DESTINATION ${PROJECT_BINARY_DIR}/recorded-h100/${api})
endforeach()
file(GLOB gate_tests CONFIGURE_DEPENDS gate/*_test.cpp)
add_executable(gate_test ${gate_tests})
target_include_directories(gate_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(gate_test PRIVATE compare suites GTest::gtest_main)
target_compile_definitions(gate_test PRIVATE RECORDED_RUNS="${PROJECT_BINARY_DIR}/recorded-h100")
# It edits whole runs some hundreds of times.
target_compile_options(gate_test PRIVATE -O1)
add_test(NAME gate COMMAND gate_test --gtest_brief=1)
set_tests_properties(gate PROPERTIES LABELS slow COST 100)

# The command line is no library, so its test takes the sources that print.
set(cli ${PROJECT_SOURCE_DIR}/harness/cli)
add_executable(cli_test cli/comparison_summary_test.cpp ${cli}/comparison_summary.cpp ${cli}/screen.cpp
  ${PROJECT_SOURCE_DIR}/harness/runner/terminal_modes.cpp)
target_link_libraries(cli_test PRIVATE model GTest::gtest_main)
target_compile_options(cli_test PRIVATE -O0)
add_test(NAME cli COMMAND cli_test --gtest_brief=1)

tickproof_program(with_example_suite ${PROJECT_SOURCE_DIR}/examples/suite/linearity.cpp)

tickproof_program(simulated_tickproof support/simulated_backend.cpp)
target_include_directories(simulated_tickproof PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_options(simulated_tickproof PRIVATE
  LINKER:--export-dynamic-symbol=start_simulated_clock LINKER:--wrap=clock_gettime LINKER:--wrap=nanosleep LINKER:--wrap=_ZNK9tickproof9LoadMeter5sinceEv)

add_executable(layer_probe tools/layers/probe.cpp)
target_include_directories(layer_probe PRIVATE ${PROJECT_SOURCE_DIR}/harness)
target_link_libraries(layer_probe PRIVATE OpenCL::OpenCL Threads::Threads)

file(GLOB layer_common ${PROJECT_SOURCE_DIR}/harness/device/opencl/layer/*.cpp)
add_library(odd_names MODULE tools/layers/odd_names.cpp ${layer_common})
target_include_directories(odd_names PRIVATE ${PROJECT_SOURCE_DIR}/harness ${OpenCL_INCLUDE_DIRS})
target_compile_options(odd_names PRIVATE -O0 -fvisibility=hidden)

add_executable(short_soak runner/short_soak.cpp)
target_link_libraries(short_soak PRIVATE runner suites workloads)
add_executable(empty_cache_run runner/empty_cache_run.cpp)
target_link_libraries(empty_cache_run PRIVATE runner suites workloads)

add_executable(stats_oracle stats/oracle.cpp)
target_link_libraries(stats_oracle PRIVATE stats)

# Stand-ins for NVIDIA's libraries, under their real names: put the folder on LD_LIBRARY_PATH.
set(stand_ins ${PROJECT_BINARY_DIR}/stand_in)
function(tickproof_stand_in target source file soname)
  add_library(${target} MODULE ${source})
  target_include_directories(${target} PRIVATE ${CMAKE_CURRENT_SOURCE_DIR} ${PROJECT_SOURCE_DIR}/harness)
  target_link_libraries(${target} PRIVATE ${CMAKE_DL_LIBS})
  target_compile_options(${target} PRIVATE -O1 -fno-sanitize=all)
  # Like a real driver, it has its own C++ library and no sanitizer, and so its own operator new.
  target_link_options(${target} PRIVATE LINKER:-soname,${file}.so.${soname} -static-libstdc++ -fno-sanitize=all
    LINKER:--exclude-libs,ALL,-Bsymbolic)
  set_target_properties(${target} PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_ins} PREFIX "" SUFFIX ""
    OUTPUT_NAME ${file}.so.580.0)
  file(CREATE_LINK ${file}.so.580.0 ${stand_ins}/${file}.so.${soname} SYMBOLIC)
endfunction()
file(MAKE_DIRECTORY ${stand_ins})
tickproof_stand_in(fake_cuda support/stand_in/libcuda.cpp libcuda 1)
tickproof_stand_in(fake_cupti support/stand_in/libcupti.cpp libcupti 13)
tickproof_stand_in(fake_ptx_compiler support/stand_in/ptxjitcompiler.cpp libnvidia-ptxjitcompiler 1)
tickproof_stand_in(fake_nvml support/stand_in/nvml.cpp libnvidia-ml 1)

if(CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR)
  add_library(cuda_abi OBJECT device/cuda_abi.cpp)
  target_include_directories(cuda_abi SYSTEM PRIVATE ${CUDA_INCLUDE_DIR} ${CUPTI_INCLUDE_DIR})
  target_include_directories(cuda_abi PRIVATE ${PROJECT_SOURCE_DIR}/harness)
endif()

target_sources(counters_test PRIVATE ${PROJECT_SOURCE_DIR}/harness/tools/gbench/launch_counters.cpp)
# The toolkit's own CUPTI knows every chip's metrics without a card. Only the card's side is a stand-in.
find_file(CUPTI_LIBRARY libcupti.so HINTS ${CUPTI_INCLUDE_DIR}/.. PATH_SUFFIXES lib64 lib NO_DEFAULT_PATH)
if(TICKPROOF_CUPTI AND CUDA_INCLUDE_DIR AND CUPTI_INCLUDE_DIR AND CUPTI_LIBRARY)
  get_directory_property(cuda_major DIRECTORY ${PROJECT_SOURCE_DIR}/harness DEFINITION cuda_major)
  cmake_path(GET CUPTI_LIBRARY PARENT_PATH cupti_folder)
  add_library(fake_pm_sampling MODULE support/stand_in/pm_sampling.cpp)
  target_include_directories(fake_pm_sampling PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
  target_include_directories(fake_pm_sampling SYSTEM PRIVATE ${CUDA_INCLUDE_DIR} ${CUPTI_INCLUDE_DIR})
  target_compile_definitions(fake_pm_sampling PRIVATE REAL_CUPTI="${CUPTI_LIBRARY}")
  target_link_libraries(fake_pm_sampling PRIVATE ${CMAKE_DL_LIBS})
  set_target_properties(fake_pm_sampling PROPERTIES LIBRARY_OUTPUT_DIRECTORY ${stand_ins}/pm_sampling
    OUTPUT_NAME cupti SUFFIX .so.${cuda_major})
  add_executable(cupti_chips_test counters/cupti_chips.cpp)
  target_include_directories(cupti_chips_test SYSTEM PRIVATE ${CUDA_INCLUDE_DIR})
  target_link_libraries(cupti_chips_test PRIVATE counters GTest::gmock GTest::gtest_main)
  target_compile_options(cupti_chips_test PRIVATE -O0)
  add_dependencies(cupti_chips_test fake_cuda fake_nvml fake_pm_sampling)
  add_test(NAME cupti_chips COMMAND cupti_chips_test --gtest_brief=1)
  set_tests_properties(cupti_chips PROPERTIES
    ENVIRONMENT "LD_LIBRARY_PATH=${stand_ins}/pm_sampling:${stand_ins}:${cupti_folder}")
else()
  add_test(NAME cupti_chips COMMAND ${CMAKE_COMMAND} -E echo "skipped without the CUDA toolkit's CUPTI")
  set_tests_properties(cupti_chips PROPERTIES SKIP_REGULAR_EXPRESSION skipped)
endif()

add_dependencies(counters_test fake_nvml)
target_compile_definitions(counters_test PRIVATE FAKE_NVML="$<TARGET_FILE:fake_nvml>")

# A program of its own, because it replaces operator new.
add_executable(allocations_test runner/allocations.cpp)
target_include_directories(allocations_test PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(allocations_test PRIVATE runner workloads GTest::gtest_main)
target_compile_options(allocations_test PRIVATE -O0)
target_compile_definitions(allocations_test PRIVATE FAKE_NVML="$<TARGET_FILE:fake_nvml>")
add_dependencies(allocations_test fake_cuda fake_nvml fake_ptx_compiler)
add_test(NAME allocations COMMAND allocations_test --gtest_brief=1)
set_tests_properties(allocations PROPERTIES
  ENVIRONMENT "OCL_ICD_VENDORS=/etc/OpenCL/vendors/pocl.icd;LD_LIBRARY_PATH=${stand_ins}")

add_library(borrowed_pmu MODULE counters/borrowed_pmu.cpp)
target_link_libraries(borrowed_pmu PRIVATE ${CMAKE_DL_LIBS})

find_package(benchmark REQUIRED)
add_executable(launch_cases tools/gbench/launch_cases.cpp)
target_link_libraries(launch_cases PRIVATE tickproof_benchmark benchmark::benchmark OpenCL::OpenCL)
target_compile_options(launch_cases PRIVATE -O0)

add_executable(fuzz_readers fuzz/fuzz_readers.cpp)
target_include_directories(fuzz_readers PRIVATE ${CMAKE_CURRENT_SOURCE_DIR})
target_link_libraries(fuzz_readers PRIVATE audit lab trace workloads)
target_compile_options(fuzz_readers PRIVATE -O0)
target_compile_definitions(fuzz_readers PRIVATE FUZZ_SEEDS="${CMAKE_CURRENT_SOURCE_DIR}/fuzz/seeds"
  EXAMPLES="${PROJECT_SOURCE_DIR}/examples")
add_test(NAME fuzz COMMAND fuzz_readers)
set_tests_properties(fuzz PROPERTIES LABELS slow)

# Each shows one fault of a real driver, and links nothing of tickproof.
file(GLOB driver_faults CONFIGURE_DEPENDS driver_faults/*.cpp)
add_custom_target(driver_faults)
foreach(source ${driver_faults})
  cmake_path(GET source STEM fault)
  add_executable(fault_${fault} ${source})
  target_link_libraries(fault_${fault} PRIVATE OpenCL::OpenCL)
  target_compile_options(fault_${fault} PRIVATE -O0)
  add_dependencies(driver_faults fault_${fault})
endforeach()
