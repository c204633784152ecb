#!/bin/bash
# SPDX-License-Identifier: GPL-2.0-only OR BSD-2-Clause
# guests: timed
# long-guests: debug stock
#
# The OCP application API, and the verbs device under it.

source "$(dirname "$0")/../lib/lib.sh"
source "$(dirname "$0")/../lib/rdm.sh"

rdm_lab_up
check_each mrc-run selftest-libmrc
