// SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause

#include "plan/spreadsheet.hpp"

#include "model/names.hpp"

#include <csv.h>
#include <fmt/format.h>
#include <linux/mrc_netlink.h>

#include <algorithm>
#include <array>
#include <optional>

namespace mrc::plan {
namespace {

using Row = std::vector<std::string>;

constexpr std::array column_names{"plane", "node", "port", "peer", "peer_port"};
using Columns = std::array<std::size_t, column_names.size()>;

constexpr std::string_view separators = ",;\t";
constexpr std::string_view byte_order_mark = "\xef\xbb\xbf";
// A title and some notes may come before the columns' names.
constexpr std::size_t heading_bytes = 16384;

struct Sheet {
	std::vector<Row> rows; // the empty ones too, so that each has the spreadsheet's number
	bool quotes_closed;
};

Sheet parse_sheet(std::string_view text, char separator)
{
	struct State {
		std::vector<Row> rows{1};
		int last_ending = 0;
	} state;
	const auto add_cell = [](void *bytes, std::size_t size, void *opaque) {
		static_cast<State *>(opaque)->rows.back().emplace_back(
			size ? static_cast<char *>(bytes) : "", size);
	};
	const auto end_row = [](int ending, void *opaque) {
		auto &[rows, last_ending] = *static_cast<State *>(opaque);

		if (ending != '\n' || last_ending != '\r' || !rows.back().empty())
			rows.emplace_back();
		last_ending = ending;
	};
	csv_parser parser{};

	csv_init(&parser, CSV_REPALL_NL);
	csv_set_delim(&parser, separator);
	const bool whole = csv_parse(&parser, text.data(), text.size(), add_cell, end_row,
				     &state) == text.size();
	// A quote within a cell is an inch mark, but one that is left open has swallowed rows.
	csv_set_opts(&parser, CSV_REPALL_NL | CSV_STRICT | CSV_STRICT_FINI);
	const bool closed = csv_fini(&parser, add_cell, end_row, &state) == 0;
	csv_free(&parser);
	if (!whole)
		throw std::bad_alloc{};
	return {std::move(state.rows), closed};
}

// "Peer port" is peer_port.
std::string as_column_name(const std::string &cell)
{
	std::string name = model::folded(cell);

	std::ranges::replace_if(
		name, [](char letter) { return letter == ' ' || letter == '-'; }, '_');
	return name;
}

std::optional<Columns> find_columns(const Row &row)
{
	Columns columns{};

	for (std::size_t i = 0; i < columns.size(); i++) {
		const auto cell = std::ranges::find(row, column_names.at(i), as_column_name);

		if (cell == row.end())
			return std::nullopt;
		columns.at(i) = cell - row.begin();
	}
	return columns;
}

// These names become those of files, and words of commands and of other programs' configuration.
void check_name(const std::string &name, const char *column, std::string_view marks,
		std::size_t row)
{
	const auto is_plain = [&](unsigned char letter) {
		return letter < 0x80 && (std::isalnum(letter) ||
					 marks.find(static_cast<char>(letter)) != marks.npos);
	};

	if (name.empty())
		throw RowError{row, fmt::format("the {} is missing", column)};
	if (name.size() > model::max_name_length ||
	    !std::isalnum(static_cast<unsigned char>(name[0])) ||
	    !std::ranges::all_of(name, is_plain))
		throw RowError{
			row,
			fmt::format("the {} cannot be called {:?}; use up to {} ASCII letters, "
				    "digits and any of {}, with no space",
				    column, name, model::max_name_length, marks)};
}

// "3", "p3" or "Plane 3"
unsigned read_plane(const std::string &cell, std::size_t row)
{
	const std::string text = model::folded(cell);
	const std::string word = text.substr(0, text.size() - 1);

	if (text.empty() || text.back() < '0' || text.back() >= '0' + MRC_PLANES_MAX ||
	    !(word.empty() || word == "p" || word == "plane" || word == "plane "))
		throw RowError{row,
			       fmt::format("the plane has to be a number from 0 to {}, not {:?}",
					   MRC_PLANES_MAX - 1, cell)};
	return text.back() - '0';
}

// A lone cell, such as "Rack 2"; but not a cable whose cells have some other separator.
bool is_heading(Row row)
{
	std::erase(row, "");
	return row.size() == 1 && !std::isdigit(static_cast<unsigned char>(row[0][0])) &&
	       std::ranges::count_if(row[0], [](char each) {
		       return separators.find(each) != separators.npos;
	       }) + 1 < std::ssize(column_names);
}

std::vector<Cable> read_cables(const Sheet &sheet)
{
	const std::vector<Row> &rows = sheet.rows;
	std::optional<Columns> columns;
	std::vector<Cable> cables;

	if (!sheet.quotes_closed)
		throw RowError{rows.size(), "a quotation mark is not closed"};
	for (std::size_t number = 1; number <= rows.size(); number++) {
		const Row &row = rows[number - 1];

		// Each rack may have its own row of names.
		if (const auto found = find_columns(row); found || !columns) {
			columns = found;
			continue;
		}

		std::array<std::string, column_names.size()> cells;
		for (std::size_t i = 0; i < cells.size(); i++)
			cells.at(i) = columns->at(i) < row.size() ? row[columns->at(i)] : "";
		const auto &[plane, node, port, peer, peer_port] = cells;
		if (std::ranges::count(cells, "") == std::ssize(cells) || is_heading(row))
			continue;

		cables.push_back(
			{number, read_plane(plane, number), {node, port}, {peer, peer_port}});
		check_name(node, "node", "-_.", number);
		check_name(port, "port", "-_./:", number);
		check_name(peer, "peer", "-_.", number);
		check_name(peer_port, "peer_port", "-_./:", number);
	}
	if (cables.empty())
		throw std::invalid_argument{"the list has no cable"};
	return cables;
}

} // namespace

std::vector<Cable> parse_cables(std::string_view text)
{
	if (text.starts_with(byte_order_mark))
		text.remove_prefix(byte_order_mark.size());
	if (text.find('\0') != std::string_view::npos)
		throw std::invalid_argument{
			"this is UTF-16, or a workbook; save it as CSV in UTF-8"};

	// A spreadsheet's separator depends on its language.
	for (const char separator : separators)
		if (std::ranges::any_of(
			    parse_sheet(text.substr(0, heading_bytes), separator).rows,
			    [](const Row &row) { return find_columns(row).has_value(); }))
			return read_cables(parse_sheet(text, separator));
	throw std::invalid_argument{
		"no row names the five columns: plane, node, port, peer and peer_port"};
}

} // namespace mrc::plan
