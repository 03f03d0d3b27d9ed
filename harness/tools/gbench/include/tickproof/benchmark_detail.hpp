#pragma once

// What benchmark.hpp and the shared library agree on; do not use it directly. Built programs depend on it, so
// it only ever gains overloads, and no type of the standard library or of Google Benchmark crosses it.

#include <CL/cl.h>

namespace tickproof {
namespace detail {

class BenchmarkLoop {
public:
    virtual int threads() = 0;
    virtual bool keep_running() = 0;
    virtual cl_int enqueue(cl_event* event) = 0;
    virtual void set_time(double seconds) = 0;
    virtual void set_counter(const char* name, double value) = 0;
    virtual void fail(const char* message) = 0;

protected:
    ~BenchmarkLoop() = default;
};

void run_launches(BenchmarkLoop& loop, cl_command_queue queue, const char* events, double floor_ns);

}  // namespace detail
}  // namespace tickproof
