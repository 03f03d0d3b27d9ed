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

std::string checksum_of(std::string_view text) {
    boost::crc_32_type sum;
    sum.process_bytes(text.data(), text.size());
    return fmt::format("{:08x}", sum.checksum());
}

std::string source_checksum(const Job& job) {
    const auto user = job.workload.as<workload::UserKernel>();
    return user.source_checksum.empty() ? checksum_of(user.description + user.source) : user.source_checksum;
}

Job with_source(Job job, const std::vector<Job>& jobs) {
    if (!job.workload.is<workload::UserKernel>()) {
        return job;
    }
    auto user = job.workload.as<workload::UserKernel>();
    for (const Job& other : jobs) {
        if (other.workload.texts.contains("description") && source_checksum(other) == user.source_checksum) {
            const auto holder = other.workload.as<workload::UserKernel>();
            user.description = holder.description;
            user.source = holder.source;
            break;
        }
    }
    job.workload = user;
    return job;
}

void remove_source(Job& job) {
    if (job.workload.is<workload::UserKernel>()) {
        auto user = job.workload.as<workload::UserKernel>();
        user.source_checksum = source_checksum(job);
        user.description = user.source = user.remedy = "";
        // A build log follows the first line, and quotes the source.
        user.refusal = user.refusal.substr(0, user.refusal.find('\n'));
        job.workload = user;
    }
}

}  // namespace tickproof
