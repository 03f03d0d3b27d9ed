// Runs each named workload once, at one size, on the first OpenCL device: WORKLOAD SIZE [WORKLOAD SIZE]...
// Under a simulator, a whole suite would take hours.

#include <iostream>
#include <stdexcept>

#include "opencl/session.hpp"
#include "workloads/registry.hpp"

namespace tickproof {
namespace {

class BareBench final : public Bench {
public:
    BareBench(Session& session, std::int64_t size)
        : session_(session), job_{.timing = {.arms = {{size}}, .blocks = 1}} {}

    const Job& job() const override { return job_; }
    Trial& trial() override { return trial_; }
    std::uint64_t seed() const override { return 1; }
    const Device& device() const override { throw std::logic_error("no device was listed"); }
    Session& session() override { return session_; }
    void sample(Command& /*command*/) override { throw std::logic_error("there is no timing loop"); }
    void counted(const std::function<void()>& work) override { work(); }
    void progress() override {}

private:
    Session& session_;
    Job job_;
    Trial trial_;
};

}  // namespace
}  // namespace tickproof

int main(int count, char** words) try {
    using namespace tickproof;
    // Not cl::Device::getDefault(): Oclgrind aborts when its static context is released at exit.
    std::vector<cl::Device> devices;
    cl::Platform::get().getDevices(CL_DEVICE_TYPE_ALL, &devices);
    Session session(devices.at(0));
    for (int at = 1; at + 1 < count; at += 2) {
        BareBench bench(session, std::stoll(words[at + 1]));
        registered<Workload>().at(words[at]).run(bench);
        std::cout << words[at] << ' ' << bench.trial().samples.size() << '\n';
    }
    return 0;
} catch (const std::exception& failure) {
    std::cerr << failure.what() << '\n';
    return 1;
}
