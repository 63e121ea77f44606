format: 1
kinds:
  source: ignore
  first_name: given name
  last_name: surname
  birth_date: date
  email: email
  phone: phone
  street: street
  city: city
  postcode: postcode
  updated: ignore
break_groups: []
decisive: []
veto: []
weights:
  fields:
    first_name:
      in_matches:
        the same: 0.4676
        one letter apart, or sounds the same: 0.2192
        one is part of the other: 0.003435
        alike: 0.009188
        a nickname: 0.1113
        an initial that fits: 0.1381
        two names that are spelt alike: 0.005752
        different: 0.04541
      by_chance:
        the same: 0.006325
        one letter apart, or sounds the same: 0.002553
        one is part of the other: 9.454e-05
        alike: 0.0001946
        a nickname: 0.00208
        an initial that fits: 0.006052
        two names that are spelt alike: 0.0009454
        different: 0.9818
    last_name:
      in_matches:
        the same: 0.6316
        one letter apart, or sounds the same: 0.3022
        one is part of the other: 0.003435
        alike: 0.02475
        different: 0.03802
      by_chance:
        the same: 0.004604
        one letter apart, or sounds the same: 0.0007222
        one is part of the other: 9.028e-05
        alike: 0.0002905
        different: 0.9941
    street:
      in_matches:
        the same: 0.668
        the same number, and nearly the same street: 0.2824
        the same street, one with no number: 0.007051
        the same building, another unit: 0.001763
        the same street, another number: 0.008815
        the same number, and a street that is partly alike: 0.02038
        a post box and a street: 0.0008813
        different: 0.01073
      by_chance:
        the same: 3.634e-05
        the same number, and nearly the same street: 9.085e-06
        the same street, one with no number: 6.633e-05
        the same building, another unit: 9.085e-06
        the same street, another number: 0.02354
        the same number, and a street that is partly alike: 0.0001327
        a post box and a street: 9.73e-05
        different: 0.975
    city:
      in_matches:
        the same: 0.9682
        one letter apart, or sounds the same: 0.01411
        one is part of the other: 0.003528
        alike: 0.005293
        different: 0.008823
      by_chance:
        the same: 0.1125
        one letter apart, or sounds the same: 9.028e-05
        one is part of the other: 9.028e-05
        alike: 9.683e-05
        different: 0.8765
    postcode:
      in_matches:
        the same: 0.97
        one character apart, or one is longer: 0.01614
        in the same district: 0.004617
        different: 0.009225
      by_chance:
        the same: 0.0001109
        one character apart, or one is longer: 0.0003696
        in the same district: 0.015
        different: 0.9848
    phone:
      in_matches:
        the same: 0.9323
        the same but for the area or country code: 0.009669
        one digit apart: 0.009669
        different: 0.04835
      by_chance:
        the same: 9.929e-07
        the same but for the area or country code: 1.972e-06
        one digit apart: 0.0006647
        different: 0.9948
    email:
      in_matches:
        the same: 0.8436
        one letter apart: 0.01129
        the same name at another domain: 0.01071
        alike: 0.01071
        different: 0.1237
      by_chance:
        the same: 9.993e-08
        one letter apart: 1.971e-06
        the same name at another domain: 3.651e-05
        alike: 5.751e-05
        different: 1.0
    birth_date:
      in_matches:
        the same: 0.9425
        day and month swapped: 0.003556
        one digit apart: 0.01186
        a decade or more apart, by one digit: 0.003556
        two digits or one part apart: 0.003556
        the same, as far as both are known: 0.001185
        different: 0.0338
      by_chance:
        the same: 3.659e-05
        day and month swapped: 3.659e-05
        one digit apart: 0.0008757
        a decade or more apart, by one digit: 0.0003053
        two digits or one part apart: 0.01439
        the same, as far as both are known: 8.112e-05
        different: 0.9846
  odds:
    duplicates: 0.001276
    duplicates at two addresses: 5.202e-05
    one household: 6.158e-05
    parent and child of one name: 7.656e-06
    twins: 2.552e-06
    namesakes: 1.458e-05
    relatives who share an email: 2.224e-07
    neighbours: 1.228e-05
  even_similarity: 0.75
