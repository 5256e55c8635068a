package example.orders;

import jakarta.servlet.FilterChain;
import jakarta.servlet.ServletException;
import jakarta.servlet.http.HttpServletRequest;
import jakarta.servlet.http.HttpServletResponse;
import java.io.IOException;
import java.util.Set;
import org.springframework.http.HttpHeaders;
import org.springframework.stereotype.Component;
import org.springframework.web.filter.OncePerRequestFilter;

/** Counts each request, and turns new ones away once intake has closed. */
@Component
class IntakeGate extends OncePerRequestFilter {
  private static final Set<String> PROBES = Set.of("/livez", "/readyz");

  private final ActiveWork work;

  IntakeGate(ActiveWork work) {
    this.work = work;
  }

  @Override
  protected boolean shouldNotFilter(HttpServletRequest request) {
    return PROBES.contains(request.getServletPath());
  }

  @Override
  protected void doFilterInternal(HttpServletRequest request, HttpServletResponse response, FilterChain chain)
      throws ServletException, IOException {
    if (!work.admit()) {
      response.setStatus(HttpServletResponse.SC_SERVICE_UNAVAILABLE);
      response.setHeader(HttpHeaders.RETRY_AFTER, "1");
      return;
    }
    try {
      chain.doFilter(request, response);
    } finally {
      work.finish();
    }
  }
}
