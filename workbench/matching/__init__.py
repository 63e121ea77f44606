"""The match transform: records in, scored match groups out. Start at `transform.match`.

The stages, in their order:

    profiling    what each column is (with headers, sampling, settling)
    preparing    columns become fields of cleaned, numbered values (with fields/)
    pairing      the pairs are chosen (blocking), compared (comparing), weighed (stories, weighing, fitting)
                 and given a probability (judging, cautions/, rivalry)
    assembling   groups (linkage), masters, scores (doubts), and what a reviewer must see (suspicions)
    matches      the result, and the evidence on any pair (witness)
"""
