import jakarta.servlet.annotation.WebServlet;
import jakarta.servlet.http.*;

@WebServlet("/units")
class Units extends HttpServlet {
    @Override
    protected void doPost(HttpServletRequest request, HttpServletResponse response) {
        String units = request.getParameter("units");
        request.getSession().setAttribute("units", "imperial".equals(units) ? "imperial" : "metric");
    }
}
