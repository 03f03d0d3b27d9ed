find_package(benchmark REQUIRED)

add_executable(bare_loop bare_loop.cpp)
target_link_libraries(bare_loop PRIVATE runner workloads)

add_executable(kernel_span kernel_span.cpp)
target_link_libraries(kernel_span PRIVATE runner workloads)

add_executable(chance_costs chance_costs.cpp)
target_link_libraries(chance_costs PRIVATE runner workloads)

add_executable(cuda_reference cuda_reference.cpp)
target_include_directories(cuda_reference PRIVATE ${PROJECT_SOURCE_DIR}/harness)
target_link_libraries(cuda_reference PRIVATE ${CMAKE_DL_LIBS})

add_executable(group_read_benchmark group_read.cpp)
target_link_libraries(group_read_benchmark PRIVATE counters benchmark::benchmark_main)

add_executable(trace_overhead trace_overhead.cpp)
target_link_libraries(trace_overhead PRIVATE OpenCL::OpenCL)
add_dependencies(trace_overhead layers)

add_executable(spin_google spin_google.cpp)
target_link_libraries(spin_google PRIVATE tickproof_benchmark benchmark::benchmark OpenCL::OpenCL)

add_executable(alone_against_alone alone_against_alone.cpp)
target_link_libraries(alone_against_alone PRIVATE runner suites workloads)

add_executable(comparison_rates comparison_rates.cpp)
target_link_libraries(comparison_rates PRIVATE lab suites workloads)

add_executable(fleet_scale fleet_scale.cpp)
target_link_libraries(fleet_scale PRIVATE lab suites workloads)
