#pragma once

// From what the user names to the points that a run measures. Nothing here needs a device.

#include <string>
#include <vector>

#include "model/error.hpp"
#include "model/workloads.hpp"

namespace tickproof::user {

struct WorkloadFile {
    std::string path;
    std::string label;         // as in workload::UserKernel
    bool one_of_many = false;  // then a mistake in it costs only itself
};

// `named` are files, and folders of them. Throws Error.
std::vector<WorkloadFile> list_workload_files(const std::vector<std::string>& named,
                                              const std::string& versus);

// False when it has a source only for the other API.
bool applies_under(const WorkloadFile& file, bool cuda);

// The first point holds the file's texts, and there is always one. Throws Error.
using Points = std::vector<workload::UserKernel>;
Points read_workload_file(const WorkloadFile& file, bool cuda);

// Each of these throws the mistake instead, unless the run can go on without the point or the file.
void refuse_point(workload::UserKernel& point, const Error& mistake);
void require_a_point(const Points& points);
Points refused_file(const WorkloadFile& file, const Error& mistake);

}  // namespace tickproof::user
