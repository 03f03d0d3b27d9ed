// The C functions that python/tickproof/native.py calls. Requests and answers are JSON, with times in ns.

#include <atomic>
#include <map>
#include <mutex>

#include "device/opencl/backend.hpp"
#include "model/units.hpp"
#include "runs/json.hpp"
#include "tools/python/known_kernels.hpp"
#include "tools/python/sampling.hpp"
#include "tools/python/verdict.hpp"

namespace tickproof::python {

// Calls the caller's function of this number, or its setup. Gives a list of events that ends in null, or null
// after an exception, which Python keeps.
using Callback = void* const* (*)(int function);
constexpr int setup_function = -1;

struct Request {
    std::string api;
    std::uint64_t queue = 0;
    int device = 0;
    int functions = 0;
    bool has_setup = false;
    SamplingOptions options;
    double length_ns = 0;  // of the kernel that a timer is graded on
};

template <typename V>
void fields(V& v, Request& request) {
    v("api", request.api);
    v("queue", request.queue);
    v("device", request.device);
    v.optional("functions", request.functions);
    v.optional("has_setup", request.has_setup);
    v.optional("cold", request.options.cold);
    v.optional("warmup_ns", request.options.warmup_ns);
    v.optional("budget_ns", request.options.budget_ns);
    v.optional("precision", request.options.precision);
    v.optional("time_limit_ns", request.options.time_limit_ns);
    v.optional("length_ns", request.length_ns);
}

template <typename V>
void fields(V& v, Reason& reason) {
    v("id", reason.id);
    v("grade", reason.grade);
    v("text", reason.text);
}

template <typename V>
void fields(V& v, FunctionTime& time) {
    v("time_ns", time.time_ns ? std::optional(time.time_ns->value) : std::nullopt);
    v("interval_ns", time.time_ns ? time.time_ns->interval : std::nullopt);
    v("raw_ns", time.raw_ns);
    v("bias_ns", time.bias_ns);
    v("call_ns", time.call_ns);
    v("in_stream_ns", time.in_stream_ns);
    v("samples_ns", time.samples_ns);
    v("discarded", time.discarded);
    v("timer", time.timer);
    v("grade", time.grade);
    v("reasons", time.reasons);
    v("unchecked", time.unchecked);
}

namespace {

struct PythonRaised : std::exception {};

// A timer that is being graded may itself be `bench`.
std::recursive_mutex library_guard;
std::atomic<bool> is_sampling = false;

struct GradedKernel {
    KnownKernels& kernels;
    std::int64_t steps;
};
GradedKernel* graded_kernel = nullptr;

template <typename Place, typename Value>
class Assigned {
public:
    Assigned(Place& place, Value value) : place_(place), before_(place) { place = value; }
    Assigned(const Assigned&) = delete;
    Assigned& operator=(const Assigned&) = delete;
    ~Assigned() { place_ = before_; }

private:
    Place& place_;
    Value before_;
};

std::span<void* const> call_python(Callback callback, int function) {
    void* const* events = callback(function);
    if (events == nullptr) {
        throw PythonRaised();
    }
    std::size_t count = 0;
    while (events[count] != nullptr) {
        ++count;
    }
    return {events, count};
}

std::unique_ptr<CallerQueue> queue_of(const Request& request) {
    void* const handle = std::bit_cast<void*>(request.queue);
    return request.api == cuda_api ? cuda_caller_queue(request.device, handle) : opencl_caller_queue(handle);
}

const Calibration& calibration_of(CallerQueue& queue) {
    static std::map<const void*, Calibration> known;
    if (!known.contains(queue.device_key())) {
        queue.finish();
        known[queue.device_key()] = calibrate_locally(queue.context(), queue.device(), true);
    }
    return known.at(queue.device_key());
}

void add_device(json::FieldWriter& answer, const Device& device) {
    answer("device", device.name);
    answer("driver", device.driver_version);
}

json::Value ratio_answer(const std::optional<TimeRatio>& ratio) {
    if (!ratio) {
        return {};
    }
    json::FieldWriter answer;
    answer("value", ratio->estimate.value);
    answer("interval", ratio->estimate.interval);
    answer("different", ratio->different);
    return std::move(answer.object);
}

void bench(const Request& request, Callback callback, json::FieldWriter& answer) {
    const std::unique_ptr<CallerQueue> queue = queue_of(request);
    const Calibration& calibration = calibration_of(*queue);
    const Assigned sampling(is_sampling, true);
    std::vector<Work> functions(request.functions);
    for (int number = 0; number < request.functions; ++number) {
        functions[number] = [=] { return call_python(callback, number); };
    }
    std::function<void()> setup;
    if (request.has_setup) {
        setup = [=] { call_python(callback, setup_function); };
    }
    const Observations seen = sample(*queue, calibration, functions, setup, request.options);

    std::vector<FunctionTime> times;
    // Row by row: each function over every one.
    json::Value ratios(rapidjson::kArrayType);
    for (const ObservedFunction& function : seen.functions) {
        times.push_back(
            judge_function(function, seen, queue->device(), calibration, request.options.precision));
        for (const ObservedFunction& other : seen.functions) {
            ratios.PushBack(ratio_answer(judge_ratio(function, other)), json::allocator);
        }
    }
    add_device(answer, queue->device());
    answer("times", times);
    answer.add("ratios", std::move(ratios));
}

// The callback runs the caller's timer, whose function calls tickproof_launch().
void grade(const Request& request, Callback callback, json::FieldWriter& answer) {
    constexpr int launches_kept = 4096;
    constexpr double most_steps = 1U << 31U;
    const std::unique_ptr<CallerQueue> queue = queue_of(request);
    const Calibration& calibration = calibration_of(*queue);
    if (!calibration.own_clock_rate) {
        throw Error("grade a timer",
                    "kernels on this device can read no steady clock, so none has a known length");
    }
    KnownKernels kernels(*queue, calibration, launches_kept);
    GradedKernel kernel{kernels,
                        whole_turns(std::min(most_steps, request.length_ns / calibration.chain.step_ns))};
    const Assigned graded(graded_kernel, &kernel);
    call_python(callback, 0);
    if (kernels.launches() == 0) {
        throw Error("grade the timer", "it never called the function that it was given");
    }
    add_device(answer, queue->device());
    answer("length_ns", middle_half(kernels.lengths_ns()));
}

// The text is valid until the thread's next call.
const char* answered(const std::function<void(json::FieldWriter&)>& work) {
    json::FieldWriter answer;
    try {
        // Before the lock, since the timed function may be waiting for this thread, as for a backward pass.
        if (is_sampling) {
            throw Error("time a function", "tickproof is already timing one",
                        "If that one calls tickproof itself, as an autotuned kernel does, call it once "
                        "before timing.");
        }
        const std::scoped_lock lock(library_guard);
        work(answer);
    } catch (const BrokenTimer& fault) {
        answer("error", fault.in_full());
        answer("broken_timer", true);
    } catch (const NoRoomToFlush& error) {
        answer("error", error.in_full());
        answer("no_room", true);
    } catch (const Error& error) {
        answer("error", error.in_full());
    } catch (const WrongAnswer& difference) {
        answer("error", std::string("the device gave a wrong answer: ") + difference.what());
    } catch (const cl::Error& failure) {
        answer("error", std::string(failure.what()) + " gave " + status_name(failure.err()));
    } catch (const std::exception& failure) {
        answer("error", std::string(failure.what()));
    }
    thread_local std::string text;
    text = json::print(answer.object, json::Layout::line);
    return text.c_str();
}

const char* serve(auto* command, const char* request, Callback callback) {
    return answered([&](json::FieldWriter& answer) {
        command(json::decode<Request>(json::parse(request)), callback, answer);
    });
}

}  // namespace

extern "C" {

const char* tickproof_bench(const char* request, Callback callback) {
    return serve(bench, request, callback);
}

const char* tickproof_grade(const char* request, Callback callback) {
    return serve(grade, request, callback);
}

// Null after a launch, which is what the graded timer times, and so must be quick.
const char* tickproof_launch(void* queue, void** event) {
    try {
        if (graded_kernel == nullptr) {
            throw Error("launch the kernel", "its timer has been graded already");
        }
        const std::span<void* const> events = graded_kernel->kernels.launch(graded_kernel->steps, queue);
        *event = events.empty() ? nullptr : events.front();
        return nullptr;
    } catch (const std::exception& failure) {
        thread_local std::string text;
        text = failure.what();
        return text.c_str();
    }
}

double tickproof_quantile(const double* values, std::size_t count, double share) {
    return quantile({values, count}, share);
}

}  // extern "C"

}  // namespace tickproof::python
