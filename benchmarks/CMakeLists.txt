find_package(benchmark REQUIRED)

add_executable(group_read_benchmark group_read.cpp)
target_link_libraries(group_read_benchmark PRIVATE instruments benchmark::benchmark_main)
