// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "cli.hpp"

#include <iostream>

int main(int argc, char **argv)
{
	const std::vector<std::string> words(argv + (argc ? 1 : 0), argv + argc);

	return mrc::ip::run(words, std::cin, std::cout, std::cerr);
}
