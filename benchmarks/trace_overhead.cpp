// What tracing adds to a launch, beyond the driver's own cost of profiling, on the first GPU or else the
// first device. The trace layer must lie beside this program.
//
//   trace_overhead [ROUNDS]       alternates processes: a plain queue, a profiling one, a plain one traced
//   trace_overhead launch COUNT   only launches, and prints its peak memory; run it under `tickproof trace`

#define CL_TARGET_OPENCL_VERSION 120
#include <CL/cl.h>
#include <sys/resource.h>
#include <sys/wait.h>
#include <unistd.h>

#include <algorithm>
#include <array>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <string>
#include <vector>

#include "first_device.hpp"
#include "target.hpp"

namespace {

namespace fs = std::filesystem;

constexpr int batch_depth = 250;
// Each timing covers enough launches to include the layer's occasional costs, such as growing its file.
constexpr int launches_timed_together = 2250;
constexpr int timings = 7;

void check(cl_int status, const char* call) {
    if (status != CL_SUCCESS) {
        throw std::runtime_error(std::string(call) + " gave " + std::to_string(status));
    }
}

// Launches an empty kernel. Its handles last as long as the process.
class Launcher {
public:
    explicit Launcher(bool profiling) : profiling_(profiling) {
        cl_device_id device = first_device();
        clGetDeviceInfo(device, CL_DEVICE_NAME, name_.size() - 1, name_.data(), nullptr);
        cl_int status = CL_SUCCESS;
        cl_context context = clCreateContext(nullptr, 1, &device, nullptr, nullptr, &status);
        check(status, "clCreateContext");
        queue_ = clCreateCommandQueue(context, device, profiling ? CL_QUEUE_PROFILING_ENABLE : 0, &status);
        const char* source = "kernel void nothing() {}";
        cl_program program = clCreateProgramWithSource(context, 1, &source, nullptr, &status);
        check(clBuildProgram(program, 1, &device, "", nullptr, nullptr), "clBuildProgram");
        kernel_ = clCreateKernel(program, "nothing", &status);
        check(status, "clCreateKernel");
    }

    const char* device_name() const { return name_.data(); }

    // With profiling, each launch has an event, which is released unread after the wait.
    double mean_launch_ns(int launches, int depth) const {
        std::vector<cl_event> events(profiling_ ? depth : 0);
        const std::size_t one = 1;
        const auto begin = std::chrono::steady_clock::now();
        for (int done = 0; done < launches; done += depth) {
            for (int index = 0; index < depth; ++index) {
                check(clEnqueueNDRangeKernel(queue_, kernel_, 1, nullptr, &one, &one, 0, nullptr,
                                             profiling_ ? &events[index] : nullptr),
                      "clEnqueueNDRangeKernel");
            }
            check(clFinish(queue_), "clFinish");
            std::ranges::for_each(events, clReleaseEvent);
        }
        return std::chrono::duration<double, std::nano>(std::chrono::steady_clock::now() - begin).count() /
               launches;
    }

private:
    bool profiling_;
    std::array<char, 256> name_{};
    cl_command_queue queue_ = nullptr;
    cl_kernel kernel_ = nullptr;
};

double median(std::vector<double> values) {
    std::ranges::sort(values);
    return (values[values.size() / 2] + values[(values.size() - 1) / 2]) / 2;
}

void time_launches(bool profiling) {
    const Launcher launcher(profiling);
    for (const int depth : {1, batch_depth}) {
        launcher.mean_launch_ns(launches_timed_together, depth);
        std::vector<double> means_ns(timings);
        std::ranges::generate(means_ns,
                              [&] { return launcher.mean_launch_ns(launches_timed_together, depth); });
        std::printf("%f ", median(means_ns));
    }
    std::printf("%s\n", launcher.device_name());
}

void only_launch(int count) {
    const Launcher launcher(false);
    const double launch_ns = launcher.mean_launch_ns(count, batch_depth);
    rusage usage{};
    getrusage(RUSAGE_SELF, &usage);
    std::printf("%d launches on %s, %.2f us each; peak memory %ld KiB\n", count, launcher.device_name(),
                launch_ns / 1000, usage.ru_maxrss);
}

enum Variant { plain, profiling, traced };

struct Reading {
    std::array<double, 2> launch_ns{};  // serial and batched
    std::array<char, 256> device{};
};

Reading run_child(Variant variant) {
    const fs::path self = fs::read_symlink("/proc/self/exe");
    const fs::path folder = fs::temp_directory_path() / ("trace-overhead-" + std::to_string(getpid()));
    std::array<int, 2> ends{};
    if (!fs::create_directory(folder) || pipe(ends.data()) != 0) {
        throw std::runtime_error("cannot prepare " + folder.string());
    }
    const pid_t child = fork();
    if (child == 0) {
        dup2(ends[1], STDOUT_FILENO);
        if (variant == traced) {
            setenv("OPENCL_LAYERS", (self.parent_path() / "libtickproof_trace_layer.so").c_str(), 1);
            setenv("TICKPROOF_TRACE", folder.c_str(), 1);
        }
        execl(self.c_str(), self.c_str(), variant == profiling ? "profiling" : "plain", nullptr);
        _exit(127);
    }
    close(ends[1]);
    Reading reading;
    std::FILE* output = fdopen(ends[0], "r");
    const int fields = std::fscanf(output, "%lf %lf %255[^\n]", &reading.launch_ns.front(),
                                   &reading.launch_ns.back(), reading.device.data());
    int status = 0;
    waitpid(child, &status, 0);
    std::fclose(output);
    const bool recorded = fs::remove_all(folder) > 1;
    if (fields != 3 || status != 0 || recorded != (variant == traced)) {
        throw std::runtime_error("a child failed, or the loader ignored the trace layer");
    }
    return reading;
}

int compare_variants(int rounds) {
    constexpr double most_added_us = 1;
    std::vector<std::array<Reading, 3>> readings(rounds);
    for (int round = 0; round < rounds; ++round) {
        for (int turn = 0; turn < 3; ++turn) {
            const auto variant = static_cast<Variant>((round + turn) % 3);
            readings[round].at(variant) = run_child(variant);
        }
    }
    std::printf("%s: microseconds a launch, medians of %d processes each\n", readings[0][plain].device.data(),
                rounds);
    Targets targets;
    for (const std::size_t mode : {0, 1}) {
        std::array<std::vector<double>, 3> variants_us;
        std::vector<double> added_us;
        for (const std::array<Reading, 3>& round : readings) {
            for (const Variant variant : {plain, profiling, traced}) {
                variants_us.at(variant).push_back(round.at(variant).launch_ns.at(mode) / 1000);
            }
            added_us.push_back(variants_us[traced].back() - variants_us[profiling].back());
        }
        std::printf("%-8s plain %.2f, profiling %.2f, traced %.2f; rounds add %.2f to %.2f\n",
                    mode == 0 ? "serial" : "batched", median(variants_us[plain]),
                    median(variants_us[profiling]), median(variants_us[traced]), std::ranges::min(added_us),
                    std::ranges::max(added_us));
        targets.at_most("  tracing adds", median(added_us), most_added_us, " us");
    }
    return targets.exit_code();
}

}  // namespace

int main(int argc, char** argv) {
    try {
        const std::string mode = argc > 1 ? argv[1] : "9";
        if (mode == "plain" || mode == "profiling") {
            time_launches(mode == "profiling");
        } else if (mode == "launch" && argc == 3) {
            only_launch(std::stoi(argv[2]));
        } else {
            return compare_variants(std::max(1, std::stoi(mode)));
        }
        return 0;
    } catch (const std::exception& failure) {
        std::fprintf(stderr, "trace_overhead: %s\n", failure.what());
        return 2;
    }
}
