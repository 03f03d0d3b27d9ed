#include "device/cuda/backend.hpp"
#include "device/cuda/driver.hpp"
#include "workloads/stepper.hpp"
#include "workloads/workload.hpp"

namespace tickproof::cuda {
namespace {

// Each kernel goes on from the last, so a node that is dropped or repeated changes the answer.
void time_graphs(TrialContext& context) {
    const auto parameters = context.parameters<workload::Graphs>();
    Stepper stepper = warm_stepper(context.driver(), context.seed(), 1);
    CUstream_st* const stream = untimed_stream(context.driver());
    for (std::int64_t repeat = 0; repeat < parameters.repeats; ++repeat) {
        for (const int nodes : parameters.nodes) {
            const auto timed = [&](const char* step, const auto& work) {
                return context.timed(fmt::format("{}_{}_ns", step, nodes), work);
            };
            const auto launch_all = [&] {
                for (int node = 0; node < nodes; ++node) {
                    stepper.launch();
                }
            };
            const Owned<CUgraph_st> graph = timed("capture", [&] { return capture(stream, launch_all); });
            const Owned<CUgraphExec_st> instance = timed(
                "instantiate", [&] { return create(api().cuGraphInstantiateWithFlags, graph.get(), 0); });
            for (std::int64_t replay = 0; replay <= parameters.replays; ++replay) {
                timed(replay == 0 ? "first_launch" : "launch", [&] {
                    api().cuGraphLaunch(instance.get(), stream);
                    api().cuStreamSynchronize(stream);
                });
            }
            stepper.count_launches(nodes * parameters.replays);
            stepper.verify();
        }
    }
}

const Registration<Workload> graphs_workload{
    {.name = workload::Graphs::name,
     .description = "Captures, instantiates and replays CUDA graphs.",
     .run = time_graphs}};

}  // namespace
}  // namespace tickproof::cuda
