#include "model/workloads.hpp"

#include <boost/crc.hpp>
#include <fmt/format.h>

namespace tickproof {
namespace {

template <typename Parameters>
workload::Demand demand_by_size(const Job& job, std::size_t variant) {
    return job.workload.as<Parameters>().demand(static_cast<double>(job.timing.variants.at(variant).size));
}

template <typename Parameters>
workload::Demand demand_by_lists(const Job& job, std::size_t variant) {
    return job.workload.as<Parameters>().demand(variant);
}

}  // namespace

workload::Demand demand_of(const Job& job, std::size_t variant) {
    using namespace workload;
    static const std::map<std::string, Demand (*)(const Job&, std::size_t)> declared{
        {Chain::name, demand_by_size<Chain>},        {Gain::name, demand_by_size<Gain>},
        {Transfer::name, demand_by_size<Transfer>},  {ProductRate::name, demand_by_size<ProductRate>},
        {CsrRate::name, demand_by_size<CsrRate>},    {StreamWindows::name, demand_by_size<StreamWindows>},
        {ReadRate::name, demand_by_lists<ReadRate>}, {ArithmeticRate::name, demand_by_lists<ArithmeticRate>}};
    const auto found = declared.find(job.workload.name);
    return found == declared.end() ? Demand{} : found->second(job, variant);
}

std::vector<std::string> source_texts(const Job& job) {
    const auto user = job.workload.as<workload::UserKernel>();
    std::vector<std::string> texts{user.description, user.source};
    std::erase(texts, "");
    return texts;
}

std::string source_checksum(const Job& job) {
    boost::crc_32_type sum;
    for (const std::string& text : source_texts(job)) {
        sum.process_bytes(text.data(), text.size());
    }
    const std::string kept = job.workload.as<workload::UserKernel>().source_checksum;
    return kept.empty() ? fmt::format("{:08x}", sum.checksum()) : kept;
}

void remove_source(Job& job) {
    if (!source_texts(job).empty()) {
        auto user = job.workload.as<workload::UserKernel>();
        user.source_checksum = source_checksum(job);
        user.description = user.source = "";
        job.workload = user;
    }
}

}  // namespace tickproof
