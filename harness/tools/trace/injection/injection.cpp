// The beginning and the end of tracing in one process.

#include "tools/trace/injection/injection.hpp"

#include <dlfcn.h>
#include <pthread.h>
#include <unistd.h>

#include <array>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <filesystem>
#include <stdexcept>
#include <thread>

#include "model/device.hpp"
#include "system/time.hpp"

namespace tickproof::cupti {
namespace {

// How much a process that is killed can lose.
constexpr std::chrono::milliseconds flush_period{500};

// Never destroyed: exit handlers may call CUDA to the very end.
Injection* the_injection = nullptr;
pid_t traced_process = 0;
std::int64_t injected_ns = 0;

std::mutex flushing;
bool ended = false;

void flush(std::uint32_t flags, bool last) {
    // A forked child has its parent's handlers, and no use of CUDA.
    if (getpid() != traced_process) {
        return;
    }
    const std::lock_guard lock(flushing);
    if (!ended && injection().cupti.cuptiActivityFlushAll(flags) == 0 && last) {
        const std::lock_guard journal_lock(injection().mutex);
        injection().journal.first()->cuda_flags &= ~TraceRecord::unflushed;
    }
    ended = ended || last;
}

// CUPTI's own thread hands over only full buffers. This one takes none of the program's signals.
void flush_now_and_then() {
    sigset_t all;
    sigset_t earlier;
    sigfillset(&all);
    pthread_sigmask(SIG_SETMASK, &all, &earlier);
    pthread_t thread{};
    const auto loop = [](void* /*nothing*/) -> void* {
        for (;;) {
            std::this_thread::sleep_for(flush_period);
            flush(0, false);
        }
    };
    if (pthread_create(&thread, nullptr, loop, nullptr) == 0) {
        pthread_detach(thread);
    }
    pthread_sigmask(SIG_SETMASK, &earlier, nullptr);
}

std::string driver_path() {
    Dl_info found{};
    std::error_code gone;
    return dladdr(driver_symbol("cuInit"), &found) == 0
               ? ""
               : std::filesystem::canonical(found.dli_fname, gone).string();
}

std::vector<std::string> describe_devices() {
    auto* const count_of = reinterpret_cast<int (*)(int*)>(driver_symbol("cuDeviceGetCount"));
    auto* const name_of = reinterpret_cast<int (*)(char*, int, int)>(driver_symbol("cuDeviceGetName"));
    int count = 0;
    if (count_of == nullptr || name_of == nullptr || count_of(&count) != 0) {
        return {};
    }
    std::vector<std::string> texts;
    for (int device = 0; device < count; ++device) {
        std::array<char, 256> name{};
        name_of(name.data(), name.size() - 1, device);
        texts.push_back(std::string(name.data()) + "\nCUDA driver API\ncuda:" + std::to_string(device));
    }
    return texts;
}

// The driver cannot be asked before it has started, nor while CUPTI hands over records.
void on_first_context() {
    // After those that the driver registered while it started, so that it runs before them.
    std::atexit([] { flush(forced_flush, true); });
    const std::string driver = driver_path();
    const std::vector<std::string> texts = describe_devices();
    Injection& state = injection();
    const std::lock_guard lock(state.mutex);
    for (const std::string& text : texts) {
        state.journal.append({.kind = TraceKind::start_up,
                              .flags = TraceRecord::from_cupti,
                              .device = state.devices.emplace_back(state.journal.intern(text)),
                              .subject = state.journal.intern(driver),
                              .size = static_cast<std::uint64_t>(DeviceKind::gpu)});
    }
    flush_now_and_then();
}

void on_resource(std::uint32_t number) {
    static std::once_flag first_context;
    if (number == context_created) {
        std::call_once(first_context, on_first_context);
    } else if (number == init_finished) {
        const std::lock_guard lock(injection().mutex);
        injection().journal.append({.kind = TraceKind::start_up,
                                    .flags = TraceRecord::from_cupti,
                                    .thread = layers::thread_id(),
                                    .begin_ns = injected_ns,
                                    .returned_ns = host_now_ns()});
    }
}

void on_callback(void* /*state*/, std::uint32_t domain, std::uint32_t number, const void* data) {
    if (domain == resource_domain) {
        on_resource(number);
    } else {
        on_call(domain, number, *static_cast<const CallbackData*>(data));
    }
}

void require(int status) {
    if (status == static_cast<int>(another_subscriber)) {
        throw std::runtime_error("another profiler holds CUPTI");
    }
    if (status != 0) {
        const char* name = "an error";
        injection().cupti.cuptiGetResultString(status, &name);
        throw std::runtime_error(std::string("CUPTI refused to start, with ") + name);
    }
}

void start_cupti() {
    const Library& cupti = injection().cupti = load_cupti();
    CUpti_Subscriber_st* subscriber = nullptr;
    require(cupti.cuptiSubscribe(&subscriber, on_callback, nullptr));
    require(trace_activities());
    for (const std::uint32_t number : {context_created, init_finished}) {
        require(cupti.cuptiEnableCallback(1, subscriber, resource_domain, number));
    }
    require(trace_calls(subscriber));
}

// The child must not write into its parent's file.
void forget_parent() {
    injection().journal.leave_to_parent();
    injection().calls.clear();
    injection().mutex.unlock();
}

void inject(const char* folder) {
    the_injection = new Injection(folder);
    injected_ns = host_now_ns();
    traced_process = getpid();
    layers::Journal& journal = injection().journal;
    journal.first()->flags |= TraceRecord::from_cupti;
    journal.first()->cuda_flags |= TraceRecord::unflushed;
    pthread_atfork([] { injection().mutex.lock(); }, [] { injection().mutex.unlock(); }, forget_parent);
    try {
        start_cupti();
    } catch (const std::runtime_error& cause) {
        const std::lock_guard lock(injection().mutex);
        journal.append({.kind = TraceKind::untraced, .subject = journal.intern(cause.what())});
    }
}

}  // namespace

const EnqueuedCall& Injection::call_of(std::uint32_t correlation) const {
    static const EnqueuedCall& forgotten = *new EnqueuedCall;
    const auto found = calls.find(correlation);
    return found == calls.end() ? forgotten : found->second;
}

void Injection::remember(std::uint32_t correlation, EnqueuedCall call) {
    // A call can give any number of activities, so only age ends it. CUPTI is never so many calls behind.
    constexpr std::size_t most_calls = 1 << 18;
    if (calls.insert_or_assign(correlation, std::move(call)).second) {
        oldest_calls.push_back(correlation);
    }
    if (oldest_calls.size() > most_calls) {
        calls.erase(oldest_calls.front());
        oldest_calls.pop_front();
    }
}

Injection& injection() {
    return *the_injection;
}

}  // namespace tickproof::cupti

// The driver calls this from cuInit. The program goes on whatever happens here.
extern "C" int InitializeInjection() {
    const char* folder = std::getenv(tickproof::trace_folder_variable);
    try {
        if (folder != nullptr && tickproof::cupti::the_injection == nullptr) {
            tickproof::cupti::inject(folder);
        }
    } catch (const std::exception& error) {
        std::fprintf(stderr, "tickproof trace injection: %s\n", error.what());
    }
    return 1;
}
