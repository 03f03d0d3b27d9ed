cmake_minimum_required(VERSION 3.16)
project(saxpy_benchmark LANGUAGES CXX)

find_package(tickproof REQUIRED)

add_executable(saxpy_benchmark saxpy.cpp)
target_link_libraries(saxpy_benchmark PRIVATE tickproof::benchmark)
