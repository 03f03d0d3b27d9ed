#pragma once

#include <string>
#include <vector>

namespace tickproof {

// The names in host lists as Slurm spells them, such as "node[1-3,07],rack[1-2]-gpu[1-4]": each once, in
// their order. Throws Error for a malformed list, and for more than 10,000 names.
std::vector<std::string> expand_host_lists(const std::vector<std::string>& lists);

}  // namespace tickproof
