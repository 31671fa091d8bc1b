cpdef str fold(object given)
cpdef str composed(str text)
