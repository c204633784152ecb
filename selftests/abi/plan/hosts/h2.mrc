dev add mrc0 address fd00:0:0:1::1/32 locator 5f00::/32
plane add plane0 dev mrc0 index 0 via fd01::1:0:0:1
plane add plane1 dev mrc0 index 1 via fd01:0:1:0:1::1
profile add 1 dev mrc0 type srv6 encap seg6 sid 5f00:0:2000:6000:: field plane offset 35 width 3 field plane offset 51 width 3 field peer offset 54 width 10 peer-offset 54
profile add 2 dev mrc0 type srv6 encap seg6 sid 5f00:0:2000:4000:2000:6000:: field plane offset 35 width 3 field plane offset 51 width 3 field plane offset 67 width 3 field plane offset 83 width 3 field uplink offset 54 width 10 count 2 field leaf offset 70 width 10 field peer offset 86 width 10 peer-offset 54
route add fd00::/48 dev mrc0 profile 1 leaf 0
route add fd00:0:1::/48 dev mrc0 profile 2 leaf 1
