C     Unbalanced loops in fixed form, of which the argument picks one.
C     Each prints a checksum, which a remedy must leave as it is.
      PROGRAM FORMS
      INTEGER A(64), I, N
      CHARACTER*16 FORM
      CALL GETARG(1, FORM)
      N = 64
      IF (FORM .EQ. 'plain') THEN
C$OMP PARALLEL DO
      DO 10 I = 1, N
C     A comment does not end the loop.
   10 CALL WORK(I, A(I))
      ELSE IF (FORM .EQ. 'long') THEN
C$OMP PARALLEL DO DEFAULT(NONE) SHARED(A) SHARED(N) PRIVATE(I)
      DO 20 I = 1, N
      CALL WORK(I, A(I))
   20 CONTINUE
      ELSE
C$OMP PARALLEL DO DEFAULT(SHARED)
C$OMP&PRIVATE(I)
C$OMP+SCHEDULE(STATIC)
      DO I = 1, N
      CALL WORK(I, A(I))
      END DO
      END IF
      PRINT *, SUM(A)
      END

      SUBROUTINE WORK(I, R)
      INTEGER I, R
      INTERFACE
      SUBROUTINE USLEEP(TIME) BIND(C)
      USE ISO_C_BINDING
      INTEGER(C_INT), VALUE :: TIME
      END SUBROUTINE
      END INTERFACE
      CALL USLEEP(MERGE(4000, 300, I .LE. 32))
      R = I * I
      END
